defaults:
  - erm
  - _self_
  - override /backbone@_global_.backbone: own_gpn
_target_: graphood.detect.gpn.Gpn
_needs_: {backbone.flows: its own network}
epochs: 200
select_by: metric # the loss swings between epochs
entropy_weight: 0.0001
flows_alone: 5 # epochs before the encoder learns too
detector: # minus the largest probability; graphood.detect.energy.Energy is minus the total evidence
  _target_: graphood.detect.msp.Msp
