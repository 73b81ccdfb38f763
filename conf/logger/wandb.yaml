_target_: lightning.pytorch.loggers.WandbLogger
_partial_: true
save_dir: null # null is the run folder
mode: ${oc.env:WANDB_MODE,${wandb_mode:}} # offline, but online under `wandb agent`, which needs the results
project: ${oc.env:WANDB_PROJECT,graphood}
entity: null
group: null # null is the sweep's folder
name: null # null is the overrides
tags: []
