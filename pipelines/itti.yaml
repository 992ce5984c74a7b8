# Itti et al. (1998): the peaks of a bottom-up saliency map, one after another.
# Replace the feature with `precomputed` to take the peaks of another program's maps.
retina: {long_side: 256}
rate_hz: 1000 # a jumping gaze does no work between jumps; this only rounds their times
duration_s: 3
observers: 15
features:
  saliency: {use: itti_koch}
mass: {use: weighted_sum, weights: {saliency: 1}}
potential: {use: direct}
gaze: {use: winner_take_all, first: map} # as published, it does not begin at the centre
fixations: {use: dwell}
saliency: {source: mass, blur_deg: 0} # the model's own map
fit:
  gaze.radius_share: [0.03, 0.4, log]
  gaze.persistence: [0, 1]
  gaze.median_duration_s: [0.12, 0.5, log]
