defaults:
  - common
  - _self_
  - protocol: adapt
  - shift: ${for_adapt/shift}
  - backbone: gcn
  - generator: ldm
  - method: erm
  - adapter: ${for_adapt/adapter}
  - dataset: digits # after the groups whose choices it may override
  - optional preset/adapt: ${dataset}
  - optional preset/adapt_task: ${dataset}_${shift}_${backbone}
  - optional preset/method: ${method}_${dataset}
  - optional preset/sweeper: ${hydra/sweeper}
  - trainer: auto
  - callbacks: default
  - logger: wandb
  - experiment: null
  - override hydra/job_logging: none
  - override hydra/hydra_logging: none

_target_: graphood.jobs.adaptation.Adaptation

search:
  _target_: graphood.jobs.search.Search
  trials: 0 # how many settings to try on the validation nodes first
  seed: 0 # apart from the run's, so that runs of several seeds try the same settings
  grid: ${oc.select:adapter._grid_,{}}
