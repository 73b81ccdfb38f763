# What all commands share.
defaults:
  # Two names, and no files: the choices of `adapt`, which a data set may override under any command.
  - optional for_adapt/shift: spurious
  - optional for_adapt/adapter: goat
  - _self_

seed: 0
false_alarm_rate: 0.05 # the share of in-distribution nodes that may be flagged
data_dir: ${first:${oc.env:GRAPHOOD_DATA,null},${cache_dir:}}
output_dir: null # null is a new folder under outputs/, or under multirun/ for a sweep
weights_dir: ${sweep_folder:weights} # where trained weights are kept for other jobs; a single run keeps none
output_format: csv # or parquet, for the files with a row a node
memory_limit: null # as 4GiB; null is what is free. Past it, arrays go to disk
scratch_dir: null # where they go; null is your cache folder
plots: basic # or none, or all: GOLD's paper's figures too
checkpoint: null # a model.ckpt to use in place of training
classifier: backbone # or committee, which mixes it with linear models and trees
answers: null # a file of ids and classes, such as ask.csv filled in
isolated_nodes: keep # their energy, when it is propagated; the benchmark's data sets say shrink

preprocess:
  _target_: graphood.data.preprocess.Preprocess
  normalize: true
  undirected: true

split:
  _target_: graphood.data.split.Splitter
  train: 0.1
  validation: 0.1
  calibration: 0.5 # of the validation nodes
  public: true # use the data set's own split, if it has one
  whole_graphs: false # validate on validation graphs, if the shift has them
  by_id: false # order nodes by a hash of their ids, so that another label moves few others

sampling:
  _target_: graphood.data.sampling.Sampling
  mode: auto # whole, or neighbours; auto samples a large graph, and with trainer=ddp
  batch_size: 512 # training nodes in a step, over all processes
  fanouts: [10, 10] # the most edges that a node keeps, in each hop

hydra:
  output_subdir: null # the run writes its own, resolved config
  callbacks:
    sweeping: {_target_: graphood.config.sweep.Sweeping}
  run:
    dir: ${first:${output_dir},outputs/${now:%Y-%m-%d}/${now:%H-%M-%S-%f}}
  sweep:
    dir: ${first:${output_dir},multirun/${now:%Y-%m-%d}/${now:%H-%M-%S-%f}}
  help:
    template: |
      usage: graphood ${hydra.job.config_name} [-m] [group=choice ...] [key=value ...]

      -m runs every combination of comma-separated values. --config-dir adds your own YAML files.

      $APP_CONFIG_GROUPS

      $CONFIG
