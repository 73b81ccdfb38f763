# @package _global_
table:
  title: GOAT's losses and views (Table 4)
  command: adapt
  common: adapter=goat
  rows:
    Two views, symmetry: adapter.views=2 adapter.losses=[symmetry]
    Two views, symmetry and consistency: adapter.views=2 adapter.losses=[symmetry,consistency]
    Two views, all three: adapter.views=2 adapter.losses=[symmetry,consistency,regulariser]
    One view, symmetry: adapter.views=1 adapter.losses=[symmetry]
    One view, symmetry and consistency: adapter.views=1 adapter.losses=[symmetry,consistency]
    One view, all three: adapter.views=1 adapter.losses=[symmetry,consistency,regulariser]
  columns:
    Cora: dataset=cora # or any other, as dataset=elliptic
  paper_dataset: elliptic
  figures: [gain]
  baseline: Two views, all three
