# @package _global_
dataset:
  _target_: graphood.data.sources.gnn_benchmark.GnnBenchmark
  name: CS
  file: ms_academic_cs.npz
  url: https://github.com/shchur/gnn-benchmark/raw/master/data/npz
  size: [18333, 163788, 15] # the nodes, edges and classes that a download must have
isolated_nodes: shrink
