_target_: graphood.nn.generator.Shuffle
_partial_: true
