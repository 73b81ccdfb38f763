_target_: graphood.nn.pyg.GATv2
_partial_: true
hidden: ${protocol.hidden} # all heads together
heads: ${protocol.heads}
layers: ${protocol.layers}
batch_norm: ${protocol.batch_norm}
dropout: ${protocol.dropout}
