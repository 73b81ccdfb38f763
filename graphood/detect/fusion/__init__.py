"""Our detector: many signals, in one calibrated score."""
