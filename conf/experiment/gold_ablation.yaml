# @package _global_
table:
  title: GOLD without adversarial training or its detector (Table 2)
  command: train
  blocks:
    Published schedule: experiment=gold_paper trainer.mixed_precision=true
    Fast schedule: method=gold
  rows:
    Without adversarial training: method.imitation.steps=0 method.imitation.resample=false
    Without the detector: method.detector.use_mlp=false
    GOLD: generator=ldm
  columns:
    Cora S: dataset=cora shift=structure
    Cora F: dataset=cora shift=feature
    Cora L: dataset=cora shift=label
    Twitch: dataset=twitch shift=domain
  references:
    GNNSafe: method=gnnsafe
    Warm-up and propagation alone: method=gold_control
    GNNSafe++: method=gnnsafe_pp experiment=gnnsafe_pp_paper
  means: {Cora: ^Cora}
  figures: [auroc, aupr, fpr95, id_score]
  baseline: GOLD
