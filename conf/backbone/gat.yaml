_target_: graphood.nn.backbones.GAT
_partial_: true
hidden: ${protocol.hidden} # all heads together
heads: ${protocol.heads}
layers: ${protocol.layers}
batch_norm: true
dropout: 0.0
