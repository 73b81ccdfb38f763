# @package _global_
# The released settings, by data set and backbone; any other gets the first row.
defaults:
  - override /adapter: gtrans
_released_:
  cora_gcn: {lr: 0.001, edge_lr: 0.1, rounds: 1, steps: 4, ratio: 0.005}
  cora_sage: {lr: 0.001, edge_lr: 0.1, rounds: 1, steps: 4, ratio: 0.005}
  cora_gpr: {lr: 0.00001, edge_lr: 0.5, rounds: 1, steps: 4, ratio: 0.005}
  cora_gat: {lr: 0.0001, edge_lr: 0.1, rounds: 1, steps: 10, ratio: 0.0}
  photo_gcn: {lr: 0.001, edge_lr: 0.5, rounds: 2, steps: 4, ratio: 0.005}
  photo_sage: {lr: 0.001, edge_lr: 0.01, rounds: 1, steps: 4, ratio: 0.01}
  photo_gpr: {lr: 0.00001, edge_lr: 0.5, rounds: 1, steps: 4, ratio: 0.005}
  photo_gat: {lr: 0.001, edge_lr: 0.1, rounds: 1, steps: 10, ratio: 0.0}
  twitch_gcn: {lr: 0.0001, edge_lr: 0.01, rounds: 2, steps: 4, ratio: 0.05}
  twitch_sage: {lr: 0.0001, edge_lr: 0.1, rounds: 1, steps: 4, ratio: 0.005}
  twitch_gpr: {lr: 0.00001, edge_lr: 0.01, rounds: 2, steps: 4, ratio: 0.05}
  twitch_gat: {lr: 0.0001, edge_lr: 0.1, rounds: 1, steps: 10, ratio: 0.0}
  fb100_gcn: {lr: 0.000001, edge_lr: 0.1, rounds: 1, steps: 4, ratio: 0.1}
  fb100_sage: {lr: 0.000001, edge_lr: 0.1, rounds: 1, steps: 4, ratio: 0.1}
  fb100_gpr: {lr: 0.000001, edge_lr: 0.1, rounds: 1, steps: 4, ratio: 0.1}
  fb100_gat: {lr: 0.00001, edge_lr: 0.1, rounds: 1, steps: 5, ratio: 0.0}
  elliptic_gcn: {lr: 0.005, edge_lr: 0.1, rounds: 2, steps: 4, ratio: 0.05}
  elliptic_sage: {lr: 0.005, edge_lr: 0.1, rounds: 1, steps: 4, ratio: 0.05}
  elliptic_gpr: {lr: 0.005, edge_lr: 0.5, rounds: 2, steps: 4, ratio: 0.05}
  elliptic_gat: {lr: 0.005, edge_lr: 0.1, rounds: 1, steps: 5, ratio: 0.0}
  arxiv_gcn: {lr: 0.001, edge_lr: 0.1, rounds: 2, steps: 4, ratio: 0.1}
  arxiv_sage: {lr: 0.001, edge_lr: 0.5, rounds: 2, steps: 4, ratio: 0.005}
  arxiv_gpr: {lr: 0.001, edge_lr: 0.1, rounds: 1, steps: 4, ratio: 0.05}
  arxiv_gat: {lr: 0.005, edge_lr: 0.1, rounds: 1, steps: 10, ratio: 0.0}
_row_: ${oc.select:_released_.${hydra:runtime.choices.dataset}_${hydra:runtime.choices.backbone},${_released_.cora_gcn}}

adapter:
  feature_lr: ${_row_.lr}
  edge_lr: ${_row_.edge_lr}
  rounds: ${_row_.rounds}
  feature_steps: ${_row_.steps}
  ratio: ${_row_.ratio}
