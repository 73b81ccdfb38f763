# @package _global_
table:
  title: GOLD's diffusion settings (Table 21)
  command: train
  blocks:
    Published schedule: experiment=gold_paper trainer.mixed_precision=true
    Fast schedule: method=gold
  rows:
    beta_1=0.00001: generator.beta_start=0.00001
    beta_1=0.0001: generator.beta_start=0.0001
    beta_1=0.001: generator.beta_start=0.001
    beta_1=0.01: generator.beta_start=0.01
    beta_T=0.005: generator.beta_end=0.005
    beta_T=0.02: generator.beta_end=0.02
    beta_T=0.1: generator.beta_end=0.1
    T=400: generator.timesteps=400
    T=500: generator.timesteps=500
    T=600: generator.timesteps=600
    T=700: generator.timesteps=700
    T=800: generator.timesteps=800
    T=1000: generator.timesteps=1000
  columns:
    Cora S: dataset=cora shift=structure
    Twitch: dataset=twitch shift=domain
  figures: [auroc, aupr, fpr95, id_score]
  limits:
    - {rows: Published, columns: Twitch, seeds: 0}
    - {rows: Published, seeds: 1}
    - {columns: Twitch, seeds: 1}
