defaults: [erm, _self_]
detector:
  _target_: graphood.detect.propagate.Propagate
  detector: {_target_: graphood.detect.energy.Energy}
  steps: 2
  alpha: 0.5
  isolated: ${isolated_nodes}
