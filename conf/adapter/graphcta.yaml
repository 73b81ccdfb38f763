_target_: graphood.adapt.graphcta.GraphCTA
_partial_: true
rounds: 5 # each has steps on the model, the features and the edges; the released code takes 333
model_steps: 3
feature_steps: 2
edge_steps: 1
lr: 0.0001
feature_lr: 0.00001
edge_lr: 0.01
ratio: 0.005 # the share of links that may be deleted
trials: 5 # sets of deletions to choose among at the end
anchors: 256 # nodes that a step compares with all others

_grid_: # GOAT's (D.2), and the share of links
  ratio: [0.005, 0.05, 0.2]
  feature_lr: [0.005, 0.001, 0.0001, 0.00001, 0.000001]
  edge_lr: [0.5, 0.1, 0.01]
  feature_steps: [1, 2, 3]
  edge_steps: [1, 2]
