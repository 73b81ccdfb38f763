_target_: graphood.nn.backbones.GAT
_partial_: true
hidden: ${protocol.hidden} # all heads together
heads: ${protocol.heads}
layers: ${protocol.layers}
batch_norm: ${protocol.batch_norm}
dropout: ${protocol.dropout}
