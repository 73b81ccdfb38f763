# Plain training, with the settings of the adaptation benchmarks.
_target_: graphood.fit.supervised.Supervised
_partial_: true
epochs: ${pick:${hydra:runtime.choices.dataset},{arxiv:500},200}
optimizer: adamw
lr: ${pick:${hydra:runtime.choices.backbone}_${hydra:runtime.choices.dataset},{gcn_cora:0.001,gcn_photo:0.001},0.01}
weight_decay: ${pick:${hydra:runtime.choices.dataset},{arxiv:0.0,elliptic:0.0},0.001}
two_class_loss: sigmoid
select_by: metric
detector:
  _target_: graphood.detect.energy.Energy
