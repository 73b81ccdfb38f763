# @package _global_
table:
  title: Detection with a tenth of the nodes changed
  command: train
  common: shift.fraction=0.1
  rows: # each with its defaults
    MSP: method=msp
    ODIN: method=odin
    Mahalanobis: method=mahalanobis
    Energy: method=energy
    GKDE: method=gkde
    GPN: method=gpn
    GNNSafe: method=gnnsafe
    NODESAFE: method=nodesafe
    OE: method=oe
    Energy-FT: method=energy_ft
    GNNSafe++: method=gnnsafe_pp
    NODESAFE++: method=nodesafe_pp
    DeGEM: method=degem
    GRASP: method=grasp
    GEBM: method=gebm
    GOLD, fast schedule: method=gold
    fusion: method=fusion
  columns:
    Cora S: dataset=cora shift=structure
    Cora F: dataset=cora shift=feature
    Photo S: dataset=photo shift=structure
    Photo F: dataset=photo shift=feature
    CS S: dataset=coauthor_cs shift=structure
    CS F: dataset=coauthor_cs shift=feature
  figures: [auroc, fpr95, flagged, false_alarms]
  baseline: fusion
