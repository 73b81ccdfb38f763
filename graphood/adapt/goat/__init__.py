"""GOAT: its adapter, training module and losses."""
