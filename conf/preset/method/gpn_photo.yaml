# @package _global_
method: {epochs: 1000} # as released; on Photo it starts to learn late
