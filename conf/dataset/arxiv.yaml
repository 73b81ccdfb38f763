# @package _global_
defaults:
  - override /shift: time

dataset:
  _target_: graphood.data.sources.arxiv.Arxiv
  periods: # first and last year
    _target_: graphood.data.dataset.Periods
    source: [1950, 2015]
    validation: [2016, 2017]
    targets: [[2018, 2018], [2019, 2019], [2020, 2020]]
  url: https://snap.stanford.edu/ogb/data/nodeproppred/arxiv.zip
  size: [169343, 1166243, 40] # the nodes, edges and classes that a download must have
preprocess:
  normalize: false
  undirected: false
isolated_nodes: shrink
