_target_: graphood.data.sources.digits.Digits
neighbours: 10
