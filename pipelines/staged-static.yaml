# `staged` without its timing: the same maps, summed into one.
# Comparing the two tests the paper's claim that the order of the stages helps.
extends: staged
mass:
  use: weighted_sum
  # The mass of `staged` summed over its 3 s: each weight there, times the seconds that its stage lasts.
  weights: {center: 0.5, context: 1, faces: 0.75, text: 0.6, objects: 0.15}
fit:
  mass.weights.center: [0.02, 2, log]
  mass.weights.context: [0.02, 2, log]
