# A priority map learned from human gaze drives the wave.
# Its backbone is downloaded from the Hugging Face hub on first use. The numbers were searched for the ScanMatch distance
# on training images and clips of four studies, which the map's weights already record as fitted on.
retina: {long_side: 96, min_short_side: 36, padding_px: 12}
rate_hz: 100
duration_s: 3 # for a still; a video runs to its end
observers: 10
features:
  # One pass of the network gives all three. On video they are one map, which follows the motion.
  early: {use: learned_priority, phase: early, power: 0.56}
  middle: {use: learned_priority, phase: middle, power: 0.84}
  late: {use: learned_priority, phase: late, power: 1.03}
  motion: {use: optical_flow, normalize: none} # give it a weight, such as 20, to follow all that moves
mass:
  use: schedule
  stages:
    early: {from_s: 0, weights: {early: 1.1, motion: 0}}
    middle: {from_s: 0.6, weights: {middle: 0.5, motion: 0}}
    late: {from_s: 1.5, weights: {late: 0.68, motion: 0}}
  inhibition: {exempt: [motion], rate_per_s: 46, sigma_retina_px: 42}
potential: {use: fading_wave, inertia: 1, drag: 92, speed: 38, memory_s: 0.5}
gaze:
  use: paced_newton
  damping_per_s: 260
  gain: 1.4e+9
  start_radius_deg: 2
  throw: {median_deg: 8.5, spread: 1.25, upright: 0.64, aim: 1.36}
  rest_s: 0.256
  rest_spread: 0.35
  pace_spread: 0.1
  first_rest_s: 0.153
  video_factor: 1.3
  flight_s: 0.025
fixations: {use: dispersion, radius_deg: 0.71, min_duration_s: 0.1}
saliency: {source: mass, blur_deg: 0, center_weight: 0}
fit:
  mass.inhibition.sigma_retina_px: [10, 60, log]
  potential.memory_s: [0.15, 2, log]
  gaze.gain: [3.0e+8, 1.5e+10, log]
  gaze.throw.median_deg: [3, 20, log]
  gaze.throw.aim: [0.5, 2.5]
  gaze.rest_s: [0.15, 0.4, log]
