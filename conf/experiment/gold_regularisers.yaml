# @package _global_
table:
  title: GOLD's regularisers (Table 4)
  command: train
  blocks:
    Published schedule: experiment=gold_paper trainer.mixed_precision=true
    Fast schedule: method=gold
  rows:
    None: method.lam=0 method.mu=0 method.gamma=0
    Unc: method.mu=0 method.gamma=0
    EReg: method.lam=0 method.gamma=0
    DReg: method.lam=0 method.mu=0
    Unc, EReg: method.gamma=0
    Unc, DReg: method.mu=0
    EReg, DReg: method.lam=0
    GOLD: generator=ldm
  columns:
    Cora S: dataset=cora shift=structure
    Cora F: dataset=cora shift=feature
    Cora L: dataset=cora shift=label
    Photo S: dataset=photo shift=structure
    Photo F: dataset=photo shift=feature
    Photo L: dataset=photo shift=label
    Twitch: dataset=twitch shift=domain
  means: {Cora: ^Cora, Photo: ^Photo}
  figures: [auroc, aupr, fpr95, id_score]
  baseline: GOLD
  limits:
    - {rows: Published, columns: "Photo|Twitch|Cora [FL]", seeds: 0}
    - {rows: Published, seeds: 1}
    - {columns: Photo, seeds: 1}
