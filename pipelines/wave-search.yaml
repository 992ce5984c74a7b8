# The learned wave, with the target of a search, a picture or words, as one more mass.
# Its networks are downloaded from the Hugging Face hub on first use. The target's weights were chosen on the training
# images of `search`, so that it is found about as soon as people find it.
extends: wave-learned
duration_s: 4
features:
  target: {use: target_match, lookalikes: 0.22, rate_hz: 2}
mass:
  stages:
    early: {weights: {target: 0.25}}
    middle: {weights: {target: 1.0}}
    late: {weights: {target: 0.9}}
fit:
  features.target.lookalikes: [0, 1]
