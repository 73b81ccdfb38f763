_target_: graphood.nn.backbones.Transformer
_partial_: true
_substitute_: dot-product attention, where the paper names GTN and gives no settings
hidden: ${pick:${entry},{train:64,adapt:32}} # all heads together
heads: ${pick:${entry},{train:8,adapt:4}}
layers: ${pick:${entry}_${hydra:runtime.choices.dataset},{adapt_arxiv:5,adapt_elliptic:5},2}
batch_norm: true
dropout: 0.0
