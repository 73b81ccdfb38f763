# @package _global_
table:
  title: GOAT with a graph transformer (Table 8)
  command: adapt
  common: backbone=transformer
  rows:
    ERM: adapter=none
    GOAT: adapter=goat
    align: adapter=align
  columns:
    Cora: dataset=cora shift=spurious
    Photo: dataset=photo shift=spurious
    Twitch: dataset=twitch shift=domain
    FB-100: dataset=fb100 shift=domain
  figures: [after, gain]
  baseline: ERM
