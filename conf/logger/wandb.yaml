_target_: graphood.run.wandb_tracker.WandbTracker
mode: ${oc.env:WANDB_MODE,offline}
project: ${oc.env:WANDB_PROJECT,graphood}
entity: null
group: null # null is the sweep's folder
