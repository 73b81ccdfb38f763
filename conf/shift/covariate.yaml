_target_: graphood.data.shifts.covariate.CovariateShift
kinds: [offset, noise, scale, mask, drop, rewire, proportion, proportion+offset, ball, region] # a target each
fraction: 1.0 # the share of nodes to change
