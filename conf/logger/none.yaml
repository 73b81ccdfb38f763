_target_: graphood.run.tracking.Tracker
