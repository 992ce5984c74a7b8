# sampler-learned with the quick network and a coarser grid, for many pictures or a live camera.
extends: sampler-learned
retina: {long_side: 128, min_short_side: 48}
features:
  early: {network: quick}
  middle: {network: quick}
  late: {network: quick}
gaze: {cells: 972}
