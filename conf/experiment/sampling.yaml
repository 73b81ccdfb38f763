# @package _global_
table:
  title: Training on samples and on whole graphs
  command: train
  blocks: {GOLD (fast schedule): method=gold, GNNSafe: method=gnnsafe, fusion: method=fusion}
  rows:
    Whole: sampling.mode=auto # these graphs are small
    Sampled: sampling.mode=neighbours
  columns:
    Photo S: dataset=photo shift=structure
    Photo F: dataset=photo shift=feature
    Photo L: dataset=photo shift=label
    CS S: dataset=coauthor_cs shift=structure
    CS F: dataset=coauthor_cs shift=feature
    CS L: dataset=coauthor_cs shift=label
  figures: [auroc, id_score]
  baseline: Whole
