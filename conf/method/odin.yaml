defaults: [erm, _self_]
detector:
  _target_: graphood.detect.odin.Odin
  temperature: 1000.0
  step: 0.0001 # of each feature
