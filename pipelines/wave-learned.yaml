# A priority map learned from human gaze drives the wave.
retina: {long_side: 96, padding_px: 16}
rate_hz: 100
duration_s: 3
observers: 10
features:
  early: {use: learned_priority, phase: early, power: 0.6, rate_hz: 2}
  middle: {use: learned_priority, phase: middle, power: 1.08, rate_hz: 2}
  late: {use: learned_priority, phase: late, power: 0.84, rate_hz: 2}
  motion: {use: optical_flow, normalize: none}
mass:
  use: schedule
  stages:
    early: {from_s: 0, weights: {early: 1, motion: 20}}
    middle: {from_s: 0.6, weights: {middle: 0.64, motion: 20}}
    late: {from_s: 1.5, weights: {late: 1.29, motion: 20}}
  inhibition: {rate_per_s: 11.4, sigma_retina_px: 29.5}
potential: {use: ex2, inertia: 1, drag: 43.5, speed: 72}
gaze:
  use: paced_newton
  damping_per_s: 223
  gain: 2.5e+10
  start_radius_deg: 2
  noise: {drift_deg_per_s: 310, interval_s: 0.15}
  flight_s: 0.04
fixations: {use: dispersion, radius_deg: 0.71, min_duration_s: 0.1}
saliency: {source: mass, blur_deg: 0, center_weight: 0}
