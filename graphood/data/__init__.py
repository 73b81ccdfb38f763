"""Data sets, shifts, splits and batches."""
