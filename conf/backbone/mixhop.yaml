_target_: graphood.nn.backbones.MixHop
_partial_: true
hidden: ${protocol.hidden} # for each hop
hops: 2
layers: 2
batch_norm: ${protocol.batch_norm}
dropout: ${protocol.dropout}
