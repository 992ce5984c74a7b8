# A priority map learned from human gaze drives the wave.
# Its backbone is downloaded from the Hugging Face hub on first use. The numbers were searched on OSIE's training
# images, which the map's weights already record as fitted on.
retina: {long_side: 96, padding_px: 12}
rate_hz: 100
duration_s: 3 # for a still; a video runs to its end
observers: 10
features:
  # One pass of the network gives all three. On video it sees two frames a second, and the motion sees them all.
  early: {use: learned_priority, phase: early, power: 0.55, rate_hz: 2}
  middle: {use: learned_priority, phase: middle, power: 1.05, rate_hz: 2}
  late: {use: learned_priority, phase: late, power: 0.95, rate_hz: 2}
  motion: {use: optical_flow, normalize: none}
mass:
  use: schedule
  stages:
    early: {from_s: 0, weights: {early: 1, motion: 20}}
    middle: {from_s: 0.6, weights: {middle: 0.8, motion: 20}}
    late: {from_s: 1.5, weights: {late: 1.35, motion: 20}}
  inhibition: {exempt: [motion], rate_per_s: 9, sigma_retina_px: 33}
potential: {use: ex2, inertia: 1, drag: 36, speed: 72}
gaze:
  use: paced_newton
  damping_per_s: 260
  gain: 3.7e+10
  start_radius_deg: 2
  noise: {drift_deg_per_s: 380, interval_s: 0.08} # makes observers differ, as the lengths of their rests do
  rest_s: 0.24
  rest_spread: 0.25
  first_rest_s: 0.17
  flight_s: 0.025
fixations: {use: dispersion, radius_deg: 0.71, min_duration_s: 0.1}
saliency: {source: mass, blur_deg: 0, center_weight: 0}
fit:
  mass.inhibition.rate_per_s: [2, 30, log]
  mass.inhibition.sigma_retina_px: [10, 60, log]
  potential.drag: [10, 120, log]
  gaze.gain: [1.0e+10, 1.5e+11, log]
  gaze.noise.drift_deg_per_s: [100, 1500, log]
  gaze.rest_s: [0.15, 0.4, log]
