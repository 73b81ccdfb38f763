# @package _global_
table:
  title: GOLD generating once, repeatedly, or from real nodes (Table 3)
  command: train
  blocks:
    Published schedule: experiment=gold_paper trainer.mixed_precision=true
    Fast schedule: method=gold
  rows:
    Generated once: method.imitation.steps=0 method.imitation.resample=false
    Generated repeatedly: method.imitation.steps=0
    Real outliers: generator=real
    GOLD: generator=ldm
  columns:
    Cora S: dataset=cora shift=structure
    Cora F: dataset=cora shift=feature
    Cora L: dataset=cora shift=label
    Twitch: dataset=twitch shift=domain
  references:
    GNNSafe++: method=gnnsafe_pp experiment=gnnsafe_pp_paper
  means: {Cora: ^Cora}
  figures: [auroc, aupr, fpr95, id_score]
  baseline: GOLD
