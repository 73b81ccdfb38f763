# @package _global_
classifier: committee
method: {patience: 30}
