# @package _global_
table:
  title: GOAT's alpha and lam (Figure 6)
  command: adapt
  common: adapter=goat
  rows:
    alpha=0.005: adapter.alpha=0.005
    alpha=0.01: adapter.alpha=0.01
    alpha=0.05: adapter.alpha=0.05
    alpha=0.1: adapter.alpha=0.1
    alpha=0.25: adapter.alpha=0.25
    alpha=0.5: adapter.alpha=0.5
    alpha=0.75: adapter.alpha=0.75
    alpha=0.9: adapter.alpha=0.9
    alpha=0.999: adapter.alpha=0.999
    lam=1: adapter.lam=1.0
    lam=3: adapter.lam=3.0
    lam=5: adapter.lam=5.0
    lam=10: adapter.lam=10.0
  columns:
    Cora: dataset=cora # or any other, as dataset=elliptic
  figures: [gain]
  baseline: alpha=0.5
