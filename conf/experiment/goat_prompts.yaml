# @package _global_
table:
  title: Other prompts under GOAT's loss (section 4.5)
  command: adapt
  common: adapter=goat
  rows:
    Universal: adapter.prompt=universal
    Dictionary: adapter.prompt=dictionary
    Sub-graph: adapter.prompt=subgraph
    Node-wise: adapter.prompt=nodewise
    Scaled weights: adapter.prompt=scale_weights
    Scaled latents: adapter.prompt=scale_latents
    LROG: adapter.prompt=lrog
  columns:
    Cora: dataset=cora # or any other, as dataset=elliptic
  paper_dataset: all six
  figures: [gain]
  baseline: LROG
