_target_: graphood.data.shifts.covariate.CovariateShift
kinds: [swap, blank, units, columns, impute, stuffing, spam, cut, ring] # a target each
fraction: 0.1 # the share of nodes to change
