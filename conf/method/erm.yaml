# Plain training, with the settings under conf/protocol.
_target_: graphood.fit.supervised.Supervised
_partial_: true
epochs: ${protocol.epochs}
optimizer: ${protocol.optimizer} # adam or adamw
lr: ${protocol.lr}
weight_decay: ${protocol.weight_decay}
two_class_loss: ${protocol.two_class_loss} # softmax or sigmoid
select_by: ${protocol.select_by} # the loss or the metric on the validation nodes; or last
patience: null # epochs without a better one, after which training ends; null is never
detector:
  _target_: graphood.detect.energy.Energy
terms: {} # further losses, by name
