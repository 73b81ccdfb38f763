# @package _global_
# At the released width and length, and with the chains as its only negatives.
defaults:
  - override /method: degem

method:
  epochs: 200
  shuffled_negatives: false
backbone:
  hidden: 512
