# @package _global_
# The settings of GOLD's benchmark. Backbones and methods read those under `protocol`.
protocol:
  hidden: 64
  heads: 8
  layers: 2
  batch_norm: true
  dropout: 0.0
  epochs: 200
  optimizer: adam
  lr: 0.01
  weight_decay: 0.01
  two_class_loss: softmax
  select_by: loss
