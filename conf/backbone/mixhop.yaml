_target_: graphood.nn.backbones.MixHop
_partial_: true
hidden: ${pick:${entry},{train:64,adapt:32}} # for each hop
hops: 2
layers: 2
batch_norm: true
dropout: 0.0
