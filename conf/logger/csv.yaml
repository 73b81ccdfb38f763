_target_: graphood.jobs.logs.CsvTracker
