# @package _global_
defaults: [erm@method, _self_]
method:
  _target_: graphood.detect.gkde.Gkde
  prior_weight: 0.001
  epochs: 200
  teacher_epochs: ${.epochs}
  teacher_decay: 0.0005 # at the benchmark's 0.01 the teacher learns nothing
protocol: # for the backbones that have these
  hidden: 16
  dropout: 0.5
  batch_norm: false
