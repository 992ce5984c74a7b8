# The centre baseline: independent draws from a Gaussian, whatever the image shows.
retina: {long_side: 256}
rate_hz: 1000 # a jumping gaze does no work between jumps; this only rounds their times
duration_s: 3
observers: 15
features:
  center: {use: center_bias}
mass: {use: weighted_sum, weights: {center: 1}}
potential: {use: direct}
gaze: {use: sample, first: map}
fixations: {use: dwell}
saliency: {source: mass, blur_deg: 0}
fit:
  features.center.power: [0.3, 5, log]
  gaze.median_duration_s: [0.12, 0.5, log]
