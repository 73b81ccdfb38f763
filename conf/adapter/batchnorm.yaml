_target_: graphood.adapt.batchnorm.Renormalise
_partial_: true
