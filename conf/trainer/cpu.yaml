_target_: graphood.run.trainer.Hardware
accelerator: cpu
