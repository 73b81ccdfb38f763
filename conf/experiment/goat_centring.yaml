# @package _global_
# GOAT with the regulariser of Eq. 11, and the settings that a search on the validation graphs chose for it.
adapter:
  regulariser: centring
  choose: false
  steps: 50
  patience: 0.1
  lam: 0.03125
  lr: 0.00005
  alpha: 0.01
  width: 16
