# The wave, with details that fade into the periphery as the eye's acuity does.
extends: wave
features:
  details: {use: foveated_gradient, normalize: none}
