# The wave with the paper's drag for video, at which the field carries further.
extends: wave
potential: {drag: 10}
