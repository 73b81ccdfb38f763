_target_: graphood.adapt.gtrans.GTrans
_partial_: true
rounds: 1 # each is some steps on the features, and one on the edges
feature_steps: 4
feature_lr: 0.001
edge_lr: 0.1
ratio: 0.005 # the share of links that may be deleted
drop_edges: 0.05
trials: 5 # sets of deletions to choose among at the end

_grid_: # the values of its released settings
  rounds: [1, 2]
  feature_lr: [0.005, 0.001, 0.0001, 0.00001, 0.000001]
  edge_lr: [0.5, 0.1, 0.01]
  ratio: [0.005, 0.01, 0.05, 0.1]
