# `staged` with the paper's own networks for context and objects.
# Their weights come from places2.csail.mit.edu and download.pytorch.org on first use. Set `weights: FILE` on either
# feature to use a copy that you have.
extends: staged
features:
  context: {network: places365}
  objects: {network: mask_rcnn, long_side_px: 1024}
