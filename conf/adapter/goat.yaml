_target_: graphood.adapt.goat.module.Goat
_partial_: true
choose: true # for each target, keep the setting and the step whose predictions have the largest nuclear norm, or none
least_skill: 0.5 # with choose, a model that is closer than this to a constant guess is left alone; 1 is perfect
lr: null # null tries 0.001 and 0.0001
alpha: null # the loss is alpha lam (symmetry + consistency) + (1 - alpha) regulariser; null tries 0.005 and 0.5
lam: 1.0
regulariser: offset # Algorithm 1's; centring is a reading of Eq. 11, and needs BatchNorm
steps: 5 # T
patience: 1.0 # stop when the regulariser has not improved for this share of the steps
views: 2
drop_edges: 0.05
rank_per_class: 10 # LROG has this many virtual nodes for each class
width: 8 # of its attention and its FFN
heads: 1
residual: false
factored: true # false forms E as a dense array, for the same result
prompt: lrog # or section 4.5's universal, dictionary, subgraph, nodewise, scale_weights or scale_latents
losses: [symmetry, consistency, regulariser]
sample_nodes: 2048 # on a large graph, the steps are taken on this many nodes and their neighbours

_grid_: # the paper's (D.2), for search.trials
  lr: [0.01, 0.005, 0.001, 0.0005, 0.0001, 0.00005, 0.00001, 0.000001]
  alpha: [0.999, 0.9, 0.75, 0.5, 0.25, 0.1, 0.05, 0.01, 0.005]
  lam: [1, 3, 5, 10]
  steps: [50, 100]
  patience: [1, 0.5, 0.1, 0.05, 0.01, 0.001]
  rank_per_class: [1, 2, 5, 10, 20]
  width: [2, 4, 8, 16, 32]
