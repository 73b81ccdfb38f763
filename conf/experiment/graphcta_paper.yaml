# @package _global_
# The released schedule, which takes hours.
defaults:
  - override /adapter: graphcta

adapter: {rounds: 333, feature_lr: 0.0001, edge_lr: 0.0001, ratio: 0.2, trials: 20, anchors: 1000000}
