# What GOLD has without its generator, its detector and their losses: the warm-up, and 2 + 6 steps of propagation.
defaults: [erm, _self_]
epochs: 100
weight_decay: 0.0001
select_by: last
detector:
  _target_: graphood.detect.propagate.Propagate
  steps: 6
  alpha: 0.5
  isolated: keep
  detector:
    _target_: graphood.detect.propagate.Propagate
    detector: {_target_: graphood.detect.energy.Energy}
    steps: 2
    alpha: 0.5
    isolated: ${isolated_nodes}
