# @package _global_
defaults:
  - override /shift: domain

dataset:
  _target_: graphood.data.sources.citation.Citation
  source: ACMv9 # or Citationv1, DBLPv7
  targets: null # null is the other two
  url: https://raw.githubusercontent.com/shenxiaocam/ACDNE/HEAD/ACDNE_codes/input
