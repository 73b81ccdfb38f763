_target_: graphood.adapt.refit.Refit
_partial_: true
