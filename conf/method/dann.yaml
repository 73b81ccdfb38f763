defaults: [erm, _self_]
terms:
  adversary: {_target_: graphood.fit.dann.Adversary, hidden: 40, dropout: 0.0, strength: 1.0}
