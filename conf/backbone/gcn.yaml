_target_: graphood.nn.backbones.GCN
_partial_: true
hidden: ${pick:${entry},{train:64,adapt:32}}
layers: 2
batch_norm: true
dropout: 0.0
