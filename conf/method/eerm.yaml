defaults: [erm, _self_]
_target_: graphood.fit.eerm.Eerm
environments: 3 # K
edits: 1 # s: edges flipped at each node
candidates: 16 # senders that a node's edits are chosen among
beta: 1.0 # the loss is the variance over the environments, plus beta times the mean
last_beta: ${.beta} # beta moves evenly to this
editor_steps: 1 # T
editor_lr: 0.005
