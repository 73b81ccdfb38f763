"""Training modules and their losses."""
