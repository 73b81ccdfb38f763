# @package _global_
table:
  title: GOAT's gain on each test graph, with SAGE (Figures 4 and 8)
  command: adapt
  common: backbone=sage
  rows:
    ERM: adapter=none
    GOAT: adapter=goat
    align: adapter=align
  columns:
    Cora: dataset=cora shift=spurious
    Photo: dataset=photo shift=spurious
    Twitch: dataset=twitch shift=domain
    FB-100: dataset=fb100 shift=domain
  figures: [gain]
  by_target: true
