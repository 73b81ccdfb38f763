"""A shift turns a data set into a scenario."""
