# @package _global_
# GOLD as published. The released settings differ by data set and shift; any other pair gets the first row.
defaults:
  - optional /preset/gold_paper: ${generator} # generators differ in their keys
  - _self_

_released_:
  cora_structure: {m1: 600, t: 600, m2: 8, t_id: -5, t_ood: -3, mu: 1.0, gamma: 1.0, warmup: 100}
  cora_feature: {m1: 600, t: 600, m2: 15, t_id: -5, t_ood: -3, mu: 1.0, gamma: 1.0, warmup: 100}
  cora_label: {m1: 600, t: 800, m2: 5, t_id: -4, t_ood: -2, mu: 1.0, gamma: 1.0, warmup: 50}
  photo_structure: {m1: 600, t: 800, m2: 5, t_id: -9, t_ood: -3, mu: 0.1, gamma: 0.1, warmup: 100}
  photo_feature: {m1: 300, t: 800, m2: 7, t_id: -9, t_ood: -3, mu: 0.1, gamma: 0.1, warmup: 100}
  photo_label: {m1: 800, t: 800, m2: 7, t_id: -9, t_ood: -5, mu: 0.1, gamma: 0.1, warmup: 100}
  coauthor_cs_structure: {m1: 800, t: 600, m2: 8, t_id: -9, t_ood: -5, mu: 0.1, gamma: 0.1, warmup: 100}
  coauthor_cs_feature: {m1: 800, t: 600, m2: 6, t_id: -9, t_ood: -5, mu: 0.1, gamma: 0.1, warmup: 100}
  coauthor_cs_label: {m1: 800, t: 600, m2: 5, t_id: -7, t_ood: -5, mu: 0.1, gamma: 0.1, warmup: 55}
  twitch_domain: {m1: 200, t: 600, m2: 7, t_id: -6, t_ood: -4, mu: 0.3, gamma: 1.0, warmup: 21}
  arxiv_time: {m1: 200, t: 600, m2: 8, t_id: -9, t_ood: -3, mu: 0.1, gamma: 0.1, warmup: 100}
_row_: ${oc.select:_released_.${hydra:runtime.choices.dataset}_${hydra:runtime.choices.shift},${_released_.cora_structure}}

method:
  _schedule_: published
  mu: ${_row_.mu}
  gamma: ${_row_.gamma}
  t_id: ${_row_.t_id}
  t_ood: ${_row_.t_ood}
  weight_decay: 0.0
  max_accuracy_drop: 0.1
  warmup: {steps: "${_row_.warmup}"}
  imitation: {first_steps: "${_row_.m1}", steps: "${_row_.m1}", batch: null}
  separation: {steps: "${_row_.m2}", lr: 0.01}
  detector: {fold: false, hidden: 512, steps_after: 2, isolated_after: "${isolated_nodes}"}
