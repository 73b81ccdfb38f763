defaults:
  - common
  - _self_
  - dataset: digits
  - shift: ${pick:${dataset},{twitch:domain,fb100:domain,citation:domain,arxiv:time,elliptic:time,actor:covariate,tolokers:covariate,csv:none,pyg:none},spurious}
  - backbone: gcn
  - generator: ldm
  - method: ${pick:${dataset},{csv:fusion,pyg:fusion},erm}
  - adapter: ${pick:${dataset},{csv:align,pyg:align},goat}
  - trainer: auto
  - logger: wandb
  - experiment: null
  - optional experiment/by_generator: ${experiment}_${generator} # generators differ in their keys
  - override hydra/job_logging: none
  - override hydra/hydra_logging: none

_target_: graphood.run.adapt.Adaptation
entry: adapt

search:
  _target_: graphood.run.search.Search
  trials: 0 # how many settings to try on the validation nodes first
  seed: 0 # apart from the run's, so that runs of several seeds try the same settings
  grid: ${oc.select:adapter._grid_,{}}
