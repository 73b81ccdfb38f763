defaults: [erm, _self_]
detector:
  _target_: graphood.detect.msp.Msp
