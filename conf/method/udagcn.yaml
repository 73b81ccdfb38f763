defaults:
  - dann
  - _self_
  - override /backbone@_global_.backbone: own_udagcn
lr: 0.003
terms:
  adversary: {dropout: 0.1, strength: 0.05}
  entropy: {_target_: graphood.fit.udagcn.TargetEntropy, weight: 0.01}
