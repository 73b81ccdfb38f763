_target_: graphood.adapt.auto.Auto
_partial_: true
