# @package _global_
dataset:
  _target_: graphood.data.sources.twitch.Twitch
  _substitute_: ${pick:${entry},{train:"the 3,170 raw features, where the paper had 128"}}
  source: DE
  validation: [ENGB]
  targets: ${pick:${entry},{train:[ES,FR,RU],adapt:[ES,FR,PTBR,RU,TW]}}
  url: https://raw.githubusercontent.com/CUAI/Non-Homophily-Benchmarks/HEAD/data/twitch
isolated_nodes: shrink
