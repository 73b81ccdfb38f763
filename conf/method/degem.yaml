defaults:
  - erm
  - _self_
  - override /backbone@_global_.backbone: own_degem
_target_: graphood.detect.degem.Degem
epochs: 100
lr: 0.001
weight_decay: 0.0005
select_by: metric # here, the AUROC of the validation nodes against shuffled features
class_weight: 0.1
langevin_steps: 20
noise: 0.005
shuffled_negatives: true # latents of shuffled features join the chains; without them the energy swings between epochs
detector:
  _target_: graphood.detect.degem.EnergyModel
  width: ${backbone.hidden}
  hidden: 64
  dropout: 0.5
