# @package _global_
# The released weights, by data set and shift.
defaults:
  - override /method: nodesafe
_released_:
  other: 1.0
  cora_structure: 12.0
  cora_feature: 12.0
  citeseer_structure: 5.0
  citeseer_feature: 5.0
  pubmed_structure: 0.8
  pubmed_feature: 1.0
_row_: ${oc.select:_released_.${hydra:runtime.choices.dataset}_${hydra:runtime.choices.shift},${_released_.other}}

method:
  terms:
    evenness: {weight: "${_row_}"}
