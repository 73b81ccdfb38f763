# @package _global_
dataset:
  _target_: graphood.data.sources.citation.Citation
  source: ACMv9 # or Citationv1, DBLPv7
  targets: null # null is the other two
  url: https://raw.githubusercontent.com/shenxiaocam/ACDNE/HEAD/ACDNE_codes/input
split: # there is no validation graph
  train: ${pick:${entry},{train:0.1,adapt:0.8}}
  validation: ${pick:${entry},{train:0.1,adapt:0.2}}
