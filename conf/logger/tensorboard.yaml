_target_: lightning.pytorch.loggers.TensorBoardLogger
_partial_: true
save_dir: null # null is the run folder
name: tensorboard
version: ""
default_hp_metric: false
