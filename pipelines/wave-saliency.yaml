# The wave with the paper's settings for saliency maps (its sections 3.4 and 4.3).
extends: wave
duration_s: 10
potential: {drag: 0.5}
saliency: {blur_deg: 2.86, center_weight: 0.2} # 100 pixels of MIT1003
fit:
  potential.drag: [0.1, 30, log]
