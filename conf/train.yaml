defaults:
  - common
  - _self_
  - protocol: train
  - shift: structure
  - backbone: gcn
  - generator: ldm
  - method: gold
  - dataset: digits # after the groups whose choices it may override
  - optional preset/method: ${method}_${dataset}
  - optional preset/sweeper: ${hydra/sweeper}
  - trainer: auto
  - callbacks: default
  - logger: wandb
  - experiment: null
  - override hydra/job_logging: none
  - override hydra/hydra_logging: none

_target_: graphood.jobs.detection.Training
previous: null # the folder of an earlier run: nodes keep their part of its split, and both models are compared
