# Draws each fixation from a density learned from human scanpaths.
# Its backbone is downloaded from the Hugging Face hub on first use.
retina: {long_side: 256, min_short_side: 96}
rate_hz: 1000 # a jumping gaze does no work between jumps; this only rounds their times
duration_s: 3
observers: 10
features:
  # One pass of the network gives all three. On video they are one map, which follows the motion.
  early: {use: learned_priority, phase: early}
  middle: {use: learned_priority, phase: middle}
  late: {use: learned_priority, phase: late}
mass:
  use: schedule
  stages: # the times at which the maps, and the sampler on them, were trained to switch
    early: {from_s: 0, weights: {early: 1}}
    middle: {from_s: 0.6, weights: {middle: 1}}
    late: {from_s: 1.5, weights: {late: 1}}
potential: {use: direct}
gaze: {use: learned_sampler}
fixations: {use: dwell}
saliency: {source: mass, blur_deg: 0, center_weight: 0}
fit:
  gaze.focus: [-0.5, 1.5]
  gaze.reach: [-0.5, 1]
  gaze.regularity: [0.7, 2.5, log]
