# @package _global_
# The released settings, by data set; any other gets the first row.
defaults:
  - override /method: eerm
_released_:
  fb100: {lr: 0.01, k: 3, t: 1, s: 5, beta: 1.0, last: 1.0, editor: 0.005}
  cora: {lr: 0.005, k: 10, t: 1, s: 1, beta: 1.0, last: 1.0, editor: 0.001}
  photo: {lr: 0.01, k: 5, t: 1, s: 1, beta: 1.0, last: 1.0, editor: 0.005}
  twitch: {lr: 0.01, k: 3, t: 1, s: 5, beta: 3.0, last: 30.0, editor: 0.001}
  elliptic: {lr: 0.0002, k: 3, t: 1, s: 5, beta: 1.0, last: 1.0, editor: 0.0001}
  arxiv: {lr: 0.005, k: 5, t: 5, s: 1, beta: 0.5, last: 0.5, editor: 0.01}
_row_: ${oc.select:_released_.${hydra:runtime.choices.dataset},${_released_.fb100}}

method:
  lr: ${_row_.lr}
  environments: ${_row_.k}
  editor_steps: ${_row_.t}
  edits: ${_row_.s}
  beta: ${_row_.beta}
  last_beta: ${_row_.last}
  editor_lr: ${_row_.editor}
