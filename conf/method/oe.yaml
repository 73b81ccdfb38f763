defaults: [msp, _self_]
terms:
  exposure: {_target_: graphood.detect.oe.Uniformity, weight: 0.5}
