# @package _global_
dataset:
  _target_: graphood.data.sources.heterophilous.Heterophilous
  name: tolokers
  metric: roc_auc
  url: https://raw.githubusercontent.com/yandex-research/heterophilous-graphs/HEAD/data
  size: [11758, 1038000, 2] # the nodes, edges and classes that a download must have
split:
  train: ${pick:${entry},{train:0.1,adapt:0.5}}
  validation: ${pick:${entry},{train:0.1,adapt:0.25}}
