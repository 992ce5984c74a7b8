# Searches for a target, a picture or words, as people do. It has a likelihood.
# Its networks are downloaded from the Hugging Face hub on first use.
retina: {long_side: 128}
rate_hz: 1000 # a jumping gaze does no work between jumps; this only rounds their times
duration_s: 4
observers: 10
features:
  search: {use: search, rate_hz: 2} # on video its networks see two frames a second
mass: {use: weighted_sum, weights: {search: 1}}
potential: {use: direct}
gaze: {use: sample, median_duration_s: 0.187, duration_spread: 0.503, saccade_s: 0.038}
fixations: {use: dwell}
fit:
  features.search.power: [0.5, 2, log]
  gaze.median_duration_s: [0.1, 0.5, log]
