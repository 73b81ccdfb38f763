# @package _global_
# The released margins, by data set and shift; any other gets the first row.
defaults:
  - override /method: gnnsafe_pp
_released_:
  cora_structure: {inside: -5.0, outside: -1.0, weight: 0.01}
  cora_label: {inside: -5.0, outside: -4.0, weight: 1.0}
  photo_structure: {inside: -9.0, outside: -1.0, weight: 0.1}
  photo_feature: {inside: -9.0, outside: -1.0, weight: 1.0}
  photo_label: {inside: -9.0, outside: -4.0, weight: 1.0}
  coauthor_cs_structure: {inside: -5.0, outside: -1.0, weight: 0.1}
  coauthor_cs_feature: {inside: -7.0, outside: -1.0, weight: 0.1}
  coauthor_cs_label: {inside: -9.0, outside: -2.0, weight: 0.01}
  twitch_domain: {inside: -5.0, outside: -1.0, weight: 0.1}
  arxiv_time: {inside: -9.0, outside: -2.0, weight: 0.01}
_row_: ${oc.select:_released_.${hydra:runtime.choices.dataset}_${hydra:runtime.choices.shift},${_released_.cora_structure}}

method:
  terms:
    margins: {inside: "${_row_.inside}", outside: "${_row_.outside}", weight: "${_row_.weight}"}
