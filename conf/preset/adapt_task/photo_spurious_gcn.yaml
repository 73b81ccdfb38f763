# @package _global_
protocol: {lr: 0.001} # as in EERM's benchmark
