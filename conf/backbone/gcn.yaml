_target_: graphood.nn.backbones.GCN
_partial_: true
hidden: ${pick:${entry},{train:64,adapt:32}}
layers: ${pick:${entry}_${hydra:runtime.choices.dataset},{adapt_arxiv:5,adapt_elliptic:5},2}
batch_norm: true
dropout: 0.0
