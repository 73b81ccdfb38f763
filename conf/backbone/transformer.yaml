_target_: graphood.nn.backbones.Transformer
_partial_: true
_substitute_: dot-product attention, where the paper names GTN and gives no settings
hidden: ${protocol.hidden} # all heads together
heads: ${protocol.heads}
layers: ${protocol.layers}
batch_norm: ${protocol.batch_norm}
dropout: ${protocol.dropout}
