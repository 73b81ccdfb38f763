# @package _global_
hydra:
  sweeper:
    direction: maximize # a job returns its validation figure
    n_jobs: 1
    sampler: {seed: 0} # so that a stopped search, given again, tries the same settings
