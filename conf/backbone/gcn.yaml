_target_: graphood.nn.backbones.GCN
_partial_: true
hidden: ${protocol.hidden}
layers: ${protocol.layers}
batch_norm: ${protocol.batch_norm}
dropout: ${protocol.dropout}
