# @package _global_
table:
  title: How far each test graph has shifted (Table 9)
  command: adapt
  rows:
    ERM: adapter=none
  columns:
    Cora: dataset=cora shift=spurious
    Photo: dataset=photo shift=spurious
    Twitch: dataset=twitch shift=domain
    FB-100: dataset=fb100 shift=domain
  figures: [cmd]
  by_target: true
