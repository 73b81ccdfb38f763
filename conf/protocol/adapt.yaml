# @package _global_
# The settings of GOAT's benchmarks.
protocol:
  hidden: 32
  heads: 4
  layers: 2
  batch_norm: true
  dropout: 0.0
  epochs: 200
  optimizer: adamw
  lr: 0.01
  weight_decay: 0.001
  two_class_loss: sigmoid
  select_by: metric
preprocess: {normalize: false, undirected: false}
split: {public: false, whole_graphs: true}
