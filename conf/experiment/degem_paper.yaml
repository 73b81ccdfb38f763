# @package _global_
# At the released width and length.
defaults:
  - override /method: degem

method:
  epochs: 200
backbone:
  hidden: 512
