# @package _global_
protocol: {layers: 5, weight_decay: 0.0}
