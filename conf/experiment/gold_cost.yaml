# @package _global_
table:
  title: What GOLD costs (Tables 5 and 22)
  command: train
  blocks:
    Published schedule: experiment=gold_paper trainer.mixed_precision=true
    Fast schedule: method=gold
  rows:
    GOLD, VAE: generator=vae
    GOLD: generator=ldm
  columns:
    Cora F: dataset=cora shift=feature
    Photo F: dataset=photo shift=feature
    CS F: dataset=coauthor_cs shift=feature
    Twitch: dataset=twitch shift=domain
  references:
    GNNSafe: method=gnnsafe
    GNNSafe++: method=gnnsafe_pp experiment=gnnsafe_pp_paper
  common: weights_dir=null # each job trains, so that its memory is measured
  figures: [seconds_fit, seconds_score, memory, fpr95]
  limits:
    - {rows: Published, columns: Photo|CS|Twitch, seeds: 0}
    - {rows: Published, seeds: 1}
