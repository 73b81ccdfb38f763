# @package _global_
defaults:
  - override /shift: none
  - override /method: fusion
  - override /for_adapt/adapter: auto

dataset:
  _target_: graphood.data.sources.pyg.Pyg
  data: # add its arguments, as +dataset.data.root=data
    _target_: ???
    _partial_: true
  predictions: null # a file with another model's output, by row number
preprocess:
  normalize: false
  undirected: false
split:
  train: 0.5
  validation: 0.4
  calibration: 0.7
  by_id: true
  public: true
