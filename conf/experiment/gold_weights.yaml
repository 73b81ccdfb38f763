# @package _global_
table:
  title: GOLD's loss weights (Figure 6)
  command: train
  blocks:
    Published schedule: experiment=gold_paper trainer.mixed_precision=true
    Fast schedule: method=gold
  rows:
    lam=0: method.lam=0
    lam=0.3: method.lam=0.3
    lam=0.5: method.lam=0.5
    lam=0.7: method.lam=0.7
    lam=1: method.lam=1.0
    lam=1.5: method.lam=1.5
    mu=0: method.mu=0
    mu=0.3: method.mu=0.3
    mu=0.5: method.mu=0.5
    mu=0.7: method.mu=0.7
    mu=1: method.mu=1.0
    mu=1.5: method.mu=1.5
    gamma=0: method.gamma=0
    gamma=0.3: method.gamma=0.3
    gamma=0.5: method.gamma=0.5
    gamma=0.7: method.gamma=0.7
    gamma=1: method.gamma=1.0
    gamma=1.5: method.gamma=1.5
  columns:
    Cora S: dataset=cora shift=structure
    Twitch: dataset=twitch shift=domain
  figures: [auroc, fpr95]
  limits:
    - {rows: Published, columns: Twitch, seeds: 0}
    - {rows: Published, seeds: 1}
    - {columns: Twitch, seeds: 1}
