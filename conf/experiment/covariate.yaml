# @package _global_
table:
  title: Adaptation under covariate shifts
  command: adapt
  common: shift=covariate
  blocks: {GCN: backbone=gcn, GPR: backbone=gpr}
  rows: # each with its defaults: the validation nodes are not shifted, so a search has nothing to go by
    None: adapter=none
    BatchNorm: adapter=batchnorm
    Tent: adapter=tent
    GraphCTA: adapter=graphcta
    GTrans: adapter=gtrans
    Matcha: adapter=matcha
    GOAT: adapter=goat
    align: adapter=align
  columns:
    Cora: dataset=cora
    Photo: dataset=photo
    Actor: dataset=actor
  figures: [gain, after]
  baseline: align
  by_target: true
  limits:
    - {rows: "GPR: (BatchNorm|Tent)", seeds: 0, why: GPR has no BatchNorm}
    - {rows: "GCN: Matcha", seeds: 0, why: Matcha needs GPR}
