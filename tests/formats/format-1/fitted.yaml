# Fitted for scanmatch on study, under the standard protocol, in 3 trials (0 skipped).
#   potential.drag: 100 -> 25.88
#
# On 4 training stimuli      before     after    humans
#   scanmatch                0.2006    0.2783    0.6808
#   fixation_count           0.6250    1.0000    4.0000
#   saccade_amplitude_deg    0.8215    1.6366    7.9199
#   self_scanmatch           1.0000    0.9286    0.6808
#
# On 1 held-out stimuli      before     after    humans
#   scanmatch                0.1294    0.1879    0.5920
#   fixation_count           0.5000    1.5000    4.0000
#   saccade_amplitude_deg         -    6.1926    7.2810
#   self_scanmatch                -    0.5000    0.5920
# Fit bc0e0aad427e7415
retina:
  size: [224, 224]
  padding_px: 100
rate_hz: 142.0
duration_s: 3.0
observers: 10
features:
  details: {use: brightness_gradient, blur_deg: 0.0, power: 1.0, normalize: none}
  motion: {use: optical_flow, blur_deg: 0.0, power: 1.0, normalize: none}
mass:
  use: weighted_sum
  inhibition:
    rate_per_s: 14.2
    sigma_retina_px: 60.4
    exempt: [motion]
  weights: {details: 0.5, motion: 20.0}
potential: {use: ex2, inertia: 1.0, drag: 25.88, speed: 100.0}
gaze: {use: newton, damping_per_s: 142.0, gain: 60500000000.0, start_radius_deg: 2.5}
fixations: {use: dispersion, radius_deg: 0.71, min_duration_s: 0.1}
saliency: {source: fixations, blur_deg: 1.0, center_weight: 0.0}
fitted_on: [03b11555604c20b718fbe19d0e665242abce604534ff5c784f24efe94775af0c, 3e50c0c0f3052ed3819a133ff1a3281b99a5e30e4ce3c5fe557951959046dbae,
  b06c992623a36649b95fed1cefd17c62700d94ca29c772e3c3e05bc78c858e0a, b936cc0747345e91805d7f6149c99f2308131e9c5666f4a27a6fa131f9c54b37]
