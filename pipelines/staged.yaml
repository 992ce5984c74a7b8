# Boccignone et al. (2019): the centre, then the scene, then faces, text and objects.
# Two of its networks are downloaded from the Hugging Face hub on first use.
retina: {long_side: 256}
rate_hz: 1000 # a jumping gaze does no work between jumps; this only rounds their times
duration_s: 3
observers: 15
features:
  # Each map is blurred by 1° and normalised on its own. On video the networks see two frames a second.
  center: {use: center_bias, blur_deg: 1, normalize: max, rate_hz: 2}
  context: {use: scene_context, blur_deg: 1, normalize: max, rate_hz: 2}
  faces: {use: faces, blur_deg: 1, normalize: max, rate_hz: 2}
  text: {use: text, blur_deg: 1, normalize: max, rate_hz: 2}
  objects: {use: objects, blur_deg: 1, normalize: max, rate_hz: 2}
mass:
  use: schedule
  stages: # one whose maps are all empty keeps the map before it
    orient: {from_s: 0, weights: {center: 1}}
    explore: {from_s: 0.5, weights: {context: 1}}
    inspect: {from_s: 1.5, weights: {faces: 0.5, text: 0.4, objects: 0.1}}
potential: {use: direct}
gaze: {use: cle}
fixations: {use: dwell}
saliency: {source: fixations, blur_deg: 1, center_weight: 0}
fit:
  mass.stages.explore.from_s: [0.1, 1]
  mass.stages.inspect.from_s: [0.2, 2.5]
  gaze.jump_scale: [0.03, 10, log]
  gaze.candidates: [1, 100, log]
  gaze.temperature: [1, 200, log]
  gaze.median_duration_s: [0.12, 0.5, log]
