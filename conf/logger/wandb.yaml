_target_: graphood.jobs.wandb_run.WandbTracker
mode: ${oc.env:WANDB_MODE,${wandb_mode:}} # offline, but online under `wandb agent`, which needs the results
project: ${oc.env:WANDB_PROJECT,graphood}
entity: null
group: null # null is the sweep's folder
