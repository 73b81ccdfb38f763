_target_: graphood.data.shifts.none.NoShift
