_target_: graphood.nn.pyg.GIN
_partial_: true
hidden: ${protocol.hidden}
layers: ${protocol.layers}
dropout: ${protocol.dropout}
