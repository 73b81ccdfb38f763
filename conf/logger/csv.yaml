# metrics.csv, with a row a round.
_target_: lightning.pytorch.loggers.CSVLogger
_partial_: true
save_dir: null # null is the run folder
name: ""
version: ""
