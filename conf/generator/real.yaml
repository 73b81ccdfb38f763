_target_: graphood.nn.generator.Real
_partial_: true
