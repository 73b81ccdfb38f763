# @package _global_
defaults:
  - override /shift: domain

dataset:
  _target_: graphood.data.sources.twitch.Twitch
  _substitute_: the 3,170 raw features, where the paper had 128
  source: DE
  validation: [ENGB]
  targets: [ES, FR, RU]
  url: https://raw.githubusercontent.com/CUAI/Non-Homophily-Benchmarks/HEAD/data/twitch
isolated_nodes: shrink
