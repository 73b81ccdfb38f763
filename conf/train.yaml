defaults:
  - common
  - _self_
  - dataset: digits
  - shift: ${pick:${dataset},{twitch:domain,fb100:domain,citation:domain,arxiv:time,elliptic:time,csv:none,pyg:none},structure}
  - backbone: gcn
  - generator: ldm
  - method: ${pick:${dataset},{csv:fusion,pyg:fusion},gold}
  - trainer: auto
  - logger: wandb
  - experiment: null
  - optional experiment/by_generator: ${experiment}_${generator} # generators differ in their keys
  - override hydra/job_logging: none
  - override hydra/hydra_logging: none

_target_: graphood.run.train.Training
entry: train
