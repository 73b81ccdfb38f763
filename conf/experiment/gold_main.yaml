# @package _global_
table:
  title: Detection on GOLD's benchmarks (Tables 1 and 11 to 15)
  command: train
  blocks:
    Published schedule: experiment=gold_paper trainer.mixed_precision=true
    Fast schedule: method=gold
  rows:
    GOLD, VAE: generator=vae
    GOLD: generator=ldm
  columns:
    Cora S: dataset=cora shift=structure
    Cora F: dataset=cora shift=feature
    Cora L: dataset=cora shift=label
    Photo S: dataset=photo shift=structure
    Photo F: dataset=photo shift=feature
    Photo L: dataset=photo shift=label
    CS S: dataset=coauthor_cs shift=structure
    CS F: dataset=coauthor_cs shift=feature
    CS L: dataset=coauthor_cs shift=label
    Twitch: dataset=twitch shift=domain
  references:
    MSP: method=msp
    ODIN: method=odin
    Mahalanobis: method=mahalanobis
    Energy: method=energy
    GKDE: method=gkde
    GPN: method=gpn
    GNNSafe: method=gnnsafe
    NODESAFE: method=nodesafe experiment=nodesafe_paper
    OE: method=oe
    Energy-FT: method=energy_ft experiment=energy_ft_paper
    GNNSafe++: method=gnnsafe_pp experiment=gnnsafe_pp_paper
    NODESAFE++: method=nodesafe_pp experiment=nodesafe_pp_paper
    DeGEM: method=degem
    GRASP: method=grasp
    GEBM: method=gebm
    fusion: method=fusion
  means: {Cora: ^Cora, Photo: ^Photo, CS: ^CS}
  figures: [auroc, aupr, fpr95, id_score]
  baseline: GNNSafe
  by_target: true
  limits:
    - {rows: "Published.*VAE", columns: Photo|CS, seeds: 0}
    - {rows: Published, columns: Photo|CS, seeds: 1}
