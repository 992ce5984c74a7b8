extends: wave-learned
features:
  early: {weights: priority.safetensors}
  middle: {weights: priority.safetensors}
  late: {weights: priority.safetensors}
