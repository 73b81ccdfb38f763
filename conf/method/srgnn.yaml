defaults: [erm, _self_]
terms:
  discrepancy: {_target_: graphood.fit.srgnn.Discrepancy, weight: 1.0}
