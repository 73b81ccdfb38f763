_target_: graphood.data.shifts.time.TimeShift
_needs_: {dataset.periods: a time for each node}
