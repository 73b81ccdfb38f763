# What Hydra's launcher sees of a table: a job for each column and seed. The tables are under experiment/.
defaults:
  - _self_
  - override hydra/job_logging: none
  - override hydra/hydra_logging: none

part: 0

hydra:
  output_subdir: null
  sweep:
    subdir: .
