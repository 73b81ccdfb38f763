# @package _global_
split: {train: 0.8, validation: 0.2} # there is no validation graph
