# @package _global_
table:
  title: LROG's shape (section F.3)
  command: adapt
  common: adapter=goat
  rows:
    rank_per_class=1: adapter.rank_per_class=1
    rank_per_class=2: adapter.rank_per_class=2
    rank_per_class=5: adapter.rank_per_class=5
    rank_per_class=10: adapter.rank_per_class=10
    rank_per_class=20: adapter.rank_per_class=20
    width=2: adapter.width=2
    width=4: adapter.width=4
    width=8: adapter.width=8
    width=16: adapter.width=16
    width=32: adapter.width=32
    heads=1: adapter.heads=1
    heads=2: adapter.heads=2
    heads=4: adapter.heads=4
    Residual: adapter.residual=true
  columns:
    Cora: dataset=cora # or any other, as dataset=elliptic
  figures: [gain]
  baseline: width=8
