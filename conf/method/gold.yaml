_target_: graphood.detect.gold.module.Gold
_partial_: true
_schedule_: fast # a report shows it
generator: ${generator}
lam: 1.0 # the weight of the uncertainty loss, Eq. 10
mu: 1.0 # of the energy regulariser, Eq. 4
gamma: 1.0 # of the divergence regulariser, Eq. 12
t_id: null # the margins of Eq. 4; null derives both from the energies after the warm-up
t_ood: null
rounds: 10
weight_decay: 0.0001 # of the backbone
max_accuracy_drop: null # keep the last round whose validation accuracy is at most this far below the warm-up's

warmup:
  _target_: graphood.detect.gold.module.WarmUp
  steps: 100
  lr: 0.01

imitation: # step 1 of a round: fit the generator
  _target_: graphood.detect.gold.module.Imitation
  first_steps: 180
  steps: 60 # M1
  batch: 256 # null takes all nodes
  lr: 0.001
  resample: true # false generates once, in the first round

separation: # step 2: fit the backbone and the detector
  _target_: graphood.detect.gold.module.Separation
  steps: 5 # M2
  lr: 0.001
  detector_lr: 0.001

detector:
  _target_: graphood.detect.gold.detector.GoldDetector
  hidden: 256
  layers: 2
  alpha: 0.5 # Eq. 5, before and after the MLP
  steps_before: 2
  steps_after: 6
  isolated_before: ${isolated_nodes}
  isolated_after: keep
  use_mlp: true # false scores by the propagated energy, and trains by Eq. 4 alone
  fold: true # where propagation averages the energy out, one far below the source's counts as high too
