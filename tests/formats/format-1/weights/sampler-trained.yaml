extends: sampler-learned
features:
  early: {weights: priority.safetensors}
  middle: {weights: priority.safetensors}
  late: {weights: priority.safetensors}
gaze: {weights: sampler.safetensors}
