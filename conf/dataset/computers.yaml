# @package _global_
dataset:
  _target_: graphood.data.sources.gnn_benchmark.GnnBenchmark
  name: Computers
  file: amazon_electronics_computers.npz
  url: https://github.com/shchur/gnn-benchmark/raw/master/data/npz
  size: [13752, 491722, 10] # the nodes, edges and classes that a download must have
isolated_nodes: shrink
