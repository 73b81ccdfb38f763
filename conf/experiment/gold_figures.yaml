# @package _global_
table:
  title: GOLD's energies, latents and logits (Figures 1, 3, 4, 5 and 7)
  command: train
  blocks:
    Published schedule: experiment=gold_paper trainer.mixed_precision=true
    Fast schedule: method=gold
  rows:
    Without adversarial training: method.imitation.steps=0 method.imitation.resample=false
    Without the detector: method.detector.use_mlp=false
    GOLD: generator=ldm
  columns:
    Cora L: dataset=cora shift=label
    Twitch: dataset=twitch shift=domain
  references:
    GNNSafe++: method=gnnsafe_pp experiment=gnnsafe_pp_paper
  common: plots=all
  figures: [auroc]
  pictures: [energies, moments, latents, logits]
  seeds: [0]
