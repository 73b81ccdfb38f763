# @package _global_
dataset:
  _target_: graphood.data.sources.planetoid.Planetoid
  name: PubMed
  url: https://github.com/kimiyoung/planetoid/raw/master/data
  size: [19717, 88648, 3] # the nodes, edges and classes that a download must have
isolated_nodes: shrink
