_target_: graphood.nn.pyg.GCN2
_partial_: true
hidden: ${protocol.hidden}
layers: 4
alpha: 0.1 # the share of the first layer in each
theta: 0.5
batch_norm: ${protocol.batch_norm}
dropout: ${protocol.dropout}
