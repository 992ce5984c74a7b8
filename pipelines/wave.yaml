# The wave paper (Faggi et al. 2023): the gaze climbs a damped wave of details and motion.
retina: {size: [224, 224], padding_px: 100}
rate_hz: 142 # just above the stability limit of the explicit schemes at this speed
duration_s: 3 # for a still; a video runs to its end
observers: 10
features:
  details: {use: brightness_gradient, normalize: none}
  motion: {use: optical_flow, normalize: none}
mass:
  use: weighted_sum
  weights: {details: 0.5, motion: 20}
  # The paper's β of 0.1 a tick, and its σ of 3650 read as a variance.
  inhibition: {exempt: [motion], rate_per_s: 14.2, sigma_retina_px: 60.4}
potential: {use: ex2, inertia: 1, drag: 100, speed: 100}
# The paper's ϖ = 1 and z = 3·10⁶, with its unit of time read as one tick of 1/142 s.
gaze: {use: newton, damping_per_s: 142, gain: 6.05e+10}
fixations: {use: dispersion, radius_deg: 0.71, min_duration_s: 0.1}
saliency: {source: fixations, blur_deg: 1, center_weight: 0}
fit:
  mass.inhibition.rate_per_s: [1, 30, log]
  mass.inhibition.sigma_retina_px: [15, 120, log]
  potential.drag: [5, 300, log]
  gaze.gain: [1.0e+10, 1.0e+12, log]
  gaze.damping_per_s: [60, 1000, log]
  gaze.noise.drift_deg_per_s: [10, 400, log]
