# @package _global_
# Optuna searches GOLD's three loss weights for the best validation AUROC.
defaults:
  - override /hydra/sweeper: optuna

hydra:
  sweeper:
    n_trials: 30
    params:
      method.lam: interval(0, 1.5)
      method.mu: interval(0, 1.5)
      method.gamma: interval(0, 1.5)
