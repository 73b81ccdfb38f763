# @package _global_
adapter: {lr: 0.0000001} # any real step loses there
