_target_: graphood.nn.backbones.GPR
_partial_: true
hidden: ${protocol.hidden}
hops: 10
teleport: 0.1 # the hop weights start as those of personalised PageRank
dropout: ${protocol.dropout}
