_target_: graphood.run.tracking.CsvTracker
