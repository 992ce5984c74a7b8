# Chance: every fixation is an independent draw from anywhere on the image.
retina: {long_side: 256}
rate_hz: 1000          # a jumping gaze does no work between jumps; this only rounds their times
duration_s: 3
observers: 15
features:
  anywhere: {use: uniform}
mass: {use: weighted_sum, weights: {anywhere: 1}}
potential: {use: direct}
gaze: {use: sample, first: map}
fixations: {use: dwell}
saliency: {source: mass, blur_deg: 0}
fit:
  gaze.median_duration_s: [0.12, 0.5, log]
