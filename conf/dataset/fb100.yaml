# @package _global_
defaults:
  - override /shift: domain

dataset:
  _target_: graphood.data.sources.facebook.Facebook
  _substitute_: other test schools than the paper's
  source: [Johns Hopkins55, Caltech36, Amherst41]
  validation: [Cornell5, Yale4]
  targets: [Brown11, Columbia2]
  schools: [Amherst41, Bingham82, Brandeis99, Brown11, Caltech36, Carnegie49, Columbia2, Cornell5, Duke14,
    Johns Hopkins55, Princeton12, WashU32, Yale4]
  url: https://raw.githubusercontent.com/sisaman/pyg-datasets/HEAD/datasets/facebook100
