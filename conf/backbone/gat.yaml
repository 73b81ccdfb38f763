_target_: graphood.nn.backbones.GAT
_partial_: true
hidden: ${pick:${entry},{train:64,adapt:32}} # all heads together
heads: ${pick:${entry},{train:8,adapt:4}}
layers: 2
batch_norm: true
dropout: 0.0
