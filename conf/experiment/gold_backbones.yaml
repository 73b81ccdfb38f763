# @package _global_
table:
  title: GOLD with other backbones (Table 23)
  command: train
  blocks:
    Published schedule: experiment=gold_paper trainer.mixed_precision=true
    Fast schedule: method=gold
  rows:
    GOLD: generator=ldm
  columns:
    Cora S, MixHop: dataset=cora shift=structure backbone=mixhop
    Cora F, MixHop: dataset=cora shift=feature backbone=mixhop
    Cora L, MixHop: dataset=cora shift=label backbone=mixhop
    Twitch, MixHop: dataset=twitch shift=domain backbone=mixhop
    Cora S, GAT: dataset=cora shift=structure backbone=gat
    Cora F, GAT: dataset=cora shift=feature backbone=gat
    Cora L, GAT: dataset=cora shift=label backbone=gat
    Twitch, GAT: dataset=twitch shift=domain backbone=gat
  references:
    GNNSafe: method=gnnsafe
    GNNSafe++: method=gnnsafe_pp experiment=gnnsafe_pp_paper
    NODESAFE: method=nodesafe experiment=nodesafe_paper
    NODESAFE++: method=nodesafe_pp experiment=nodesafe_pp_paper
  means: {"Cora, MixHop": ^Cora.*MixHop, "Cora, GAT": ^Cora.*GAT}
  figures: [auroc, fpr95, id_score]
  baseline: GNNSafe
  limits:
    - {rows: Published, columns: Twitch, seeds: 0}
    - {rows: Published, seeds: 1}
    - {columns: Twitch, seeds: 1}
