defaults: [erm, _self_]
detector:
  _target_: graphood.detect.gebm.Gebm
  gamma: 1.0 # the weight of the distance to a class
  steps: 10
  alpha: 0.5
