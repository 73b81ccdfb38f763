defaults: [erm, _self_]
detector:
  _target_: graphood.detect.energy.Energy
