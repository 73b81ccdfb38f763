# @package _global_
dataset:
  _target_: graphood.data.sources.gnn_benchmark.GnnBenchmark
  name: Photo
  file: amazon_electronics_photo.npz
  url: https://github.com/shchur/gnn-benchmark/raw/master/data/npz
  size: [7650, 238162, 8] # the nodes, edges and classes that a download must have
isolated_nodes: shrink
