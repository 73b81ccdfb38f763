_target_: graphood.data.shifts.feature.FeatureShift
fraction: 1.0 # the share of nodes to change
