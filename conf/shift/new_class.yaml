_target_: graphood.data.shifts.new_class.NewClassShift
fraction: 1.0 # the share of the class's nodes that arrive
