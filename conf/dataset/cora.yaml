# @package _global_
dataset:
  _target_: graphood.data.sources.planetoid.Planetoid
  name: Cora
  url: https://github.com/kimiyoung/planetoid/raw/master/data
  size: [2708, 10556, 7] # the nodes, edges and classes that a download must have
isolated_nodes: shrink
