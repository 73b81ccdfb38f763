# @package _global_
defaults:
  - override /for_adapt/shift: covariate

dataset:
  _target_: graphood.data.sources.heterophilous.Heterophilous
  name: tolokers
  metric: roc_auc
  url: https://raw.githubusercontent.com/yandex-research/heterophilous-graphs/HEAD/data
  size: [11758, 1038000, 2] # the nodes, edges and classes that a download must have
