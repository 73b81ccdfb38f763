# @package _global_
method: {epochs: 1000} # as released
