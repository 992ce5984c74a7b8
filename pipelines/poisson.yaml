# Poisson's equation within walls: the limit of an infinitely fast wave.
extends: wave
mass: {inhibition: {rate_per_s: 2.65, sigma_retina_px: 28.5}}
potential: {use: poisson}
gaze: {damping_per_s: 9, gain: 1.9e+4}
