# @package _global_
table:
  title: Adaptation on GOAT's benchmarks (Table 2)
  command: adapt
  blocks: {GCN: backbone=gcn, SAGE: backbone=sage, GAT: backbone=gat, GPR: backbone=gpr}
  rows:
    ERM: adapter=none
    EERM: adapter=none method=eerm experiment=eerm_paper
    BatchNorm: adapter=batchnorm
    Tent: adapter=tent search.trials=8
    GraphCTA: adapter=graphcta search.trials=8
    GTrans: adapter=gtrans search.trials=8
    Matcha: adapter=matcha search.trials=8
    GOAT: adapter=goat
    align: adapter=align
  columns:
    Cora: dataset=cora shift=spurious
    Photo: dataset=photo shift=spurious
    Twitch: dataset=twitch shift=domain
    FB-100: dataset=fb100 shift=domain
  figures: [after, gain]
  baseline: ERM
  limits:
    - {rows: "GPR: (BatchNorm|Tent)", seeds: 0, why: GPR has no BatchNorm}
    - {rows: "(GCN|SAGE|GAT): Matcha", seeds: 0, why: Matcha needs GPR}
    - {rows: GraphCTA|SAGE, columns: FB, seeds: 0}
    - {rows: GAT|GPR, columns: Photo|Twitch|FB, seeds: 0}
    - {rows: SAGE, columns: Photo|Twitch, seeds: 1}
