_target_: graphood.jobs.logs.Tracker
