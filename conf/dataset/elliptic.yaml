# @package _global_
defaults:
  - override /shift: time

dataset:
  _target_: graphood.data.sources.elliptic.Elliptic
  periods: # first and last time step
    _target_: graphood.data.dataset.Periods
    source: [7, 11]
    validation: [12, 16]
    targets: [[17, 17], [18, 21], [22, 25], [26, 29], [30, 33], [34, 37], [38, 41], [42, 45], [46, 49]]
    snapshots: true
  url: https://data.pyg.org/datasets/elliptic/{}.zip
  size: [203769, 234355, 2] # the nodes, edges and classes that a download must have
preprocess:
  normalize: false
