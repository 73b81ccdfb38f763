_target_: graphood.adapt.adapter.Unadapted
_partial_: true
