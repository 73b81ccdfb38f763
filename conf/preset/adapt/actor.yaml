# @package _global_
split: {train: 0.5, validation: 0.25}
