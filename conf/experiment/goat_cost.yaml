# @package _global_
table:
  title: What GOAT costs (Table 3)
  command: adapt
  common: weights_dir=null # each job trains, so that its memory is measured
  rows:
    EERM: adapter=none method=eerm experiment=eerm_paper
    GTrans: adapter=gtrans experiment=gtrans_paper
    GOAT: adapter=goat
    align: adapter=align
  columns:
    Cora: dataset=cora
    Photo: dataset=photo
  figures: [seconds_target, seconds_fit, memory]
