# Constrained Lévy Exploration on the Itti-Koch map, as in the wave paper's tables.
extends: itti
gaze: {use: cle}
saliency: {source: fixations, blur_deg: 1}
fit:
  gaze.jump_scale: [0.03, 10, log]
  gaze.candidates: [1, 100, log]
  gaze.temperature: [1, 200, log]
  gaze.median_duration_s: [0.12, 0.5, log]
