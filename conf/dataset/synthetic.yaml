# @package _global_
dataset:
  _target_: graphood.data.sources.synthetic.Synthetic
  num_nodes: 5000
  degree: 10
  num_features: 64
  num_classes: 8
  homophily: 0.8
  separation: 2.0
preprocess:
  normalize: false
