# @package _global_
dataset:
  _target_: graphood.data.sources.planetoid.Planetoid
  name: CiteSeer
  url: https://github.com/kimiyoung/planetoid/raw/master/data
  size: [3327, 9104, 6] # the nodes, edges and classes that a download must have
isolated_nodes: shrink
