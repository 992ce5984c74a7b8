# The staged paper's masses drive the wave paper's potential and gaze.
extends: staged
retina: {size: [224, 224], padding_px: 100}
rate_hz: 142
observers: 10
features:
  # The wave feels the amount of mass, so each map has the same mean.
  center: {normalize: mean}
  context: {normalize: mean}
  faces: {normalize: mean}
  text: {normalize: mean}
  objects: {normalize: mean}
mass:
  normalize: weights
  inhibition: {rate_per_s: 10.6, sigma_retina_px: 68}
potential: {use: ex2, inertia: 1, drag: 9.6, speed: 100}
gaze: {use: newton, damping_per_s: 142, gain: 3.1e+9}
fixations: {use: dispersion, radius_deg: 0.71, min_duration_s: 0.1}
