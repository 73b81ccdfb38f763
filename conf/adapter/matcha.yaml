_target_: graphood.adapt.matcha.Matcha
_partial_: true
lr: 1.0
steps: 50

_grid_:
  lr: [1.0, 0.3, 0.1, 0.03, 0.01, 0.001]
  steps: [10, 50, 100]
