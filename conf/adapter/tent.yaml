_target_: graphood.adapt.tent.Tent
_partial_: true
lr: 0.001
steps: 1
statistics: target # as in its paper; GTrans's copy of it keeps the source's

_grid_: # GOAT's (D.2), for search.trials
  lr: [0.01, 0.001, 0.0001, 0.00001]
  steps: [1, 10, 20, 30]
