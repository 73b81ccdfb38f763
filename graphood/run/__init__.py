"""One run, start to finish: fit, evaluate, write the run folder."""
