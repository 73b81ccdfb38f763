# @package _global_
table:
  title: Domain adaptation (Table 7)
  command: adapt
  rows:
    ERM, Table 7: adapter=none
    UDA-GCN: adapter=none method=udagcn
    DANN: adapter=none method=dann
    SR-GNN: adapter=none method=srgnn
    GOAT: adapter=goat
    align: adapter=align
  columns:
    Cora: dataset=cora shift=spurious
    Photo: dataset=photo shift=spurious
    Twitch: dataset=twitch shift=domain
    FB-100: dataset=fb100 shift=domain
  figures: [after]
  baseline: ERM, Table 7
  limits:
    - {columns: Photo|FB, seeds: 0}
