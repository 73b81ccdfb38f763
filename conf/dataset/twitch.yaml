# @package _global_
dataset:
  _target_: graphood.data.sources.twitch.Twitch
  source: DE
  validation: [ENGB]
  targets: ${pick:${entry},{train:[ES,FR,RU],adapt:[ES,FR,PTBR,RU,TW]}}
  url: https://raw.githubusercontent.com/CUAI/Non-Homophily-Benchmarks/HEAD/data/twitch
isolated_nodes: shrink
