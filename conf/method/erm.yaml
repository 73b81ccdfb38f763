# Plain training, with the settings of the detection benchmark in train and of the adaptation benchmarks in adapt.
_target_: graphood.fit.supervised.Supervised
_partial_: true
_case_: ${entry}_${hydra:runtime.choices.dataset}
epochs: ${pick:${._case_},{adapt_arxiv:500},200}
optimizer: ${pick:${entry},{train:adam,adapt:adamw}}
_task_: ${._case_}_${hydra:runtime.choices.shift}_${hydra:runtime.choices.backbone} # spurious draws its own labels
lr: ${pick:${._task_},{adapt_cora_spurious_gcn:0.001,adapt_photo_spurious_gcn:0.001},0.01}
weight_decay: ${pick:${._case_},{adapt_arxiv:0.0,adapt_elliptic:0.0},${pick:${entry},{train:0.01,adapt:0.001}}}
two_class_loss: ${pick:${entry},{train:softmax,adapt:sigmoid}}
select_by: ${pick:${entry},{train:loss,adapt:metric}} # on the validation nodes; or last
detector:
  _target_: graphood.detect.energy.Energy
terms: {} # further losses, by name
