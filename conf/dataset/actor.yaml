# @package _global_
defaults:
  - override /for_adapt/shift: covariate

dataset:
  _target_: graphood.data.sources.heterophilous.Heterophilous
  name: actor
  metric: accuracy
  url: https://raw.githubusercontent.com/yandex-research/heterophilous-graphs/HEAD/data
  size: [7600, 53318, 5] # the nodes, edges and classes that a download must have
