# @package _global_
# Algorithm 1 as it stands: one setting, and the last step's offset. No rate of the paper's grid does less harm.
adapter: {choose: false, lr: 0.000001, alpha: 0.5, steps: 50, patience: 0.1}
