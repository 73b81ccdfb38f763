"""Detectors. A higher score always means more out-of-distribution."""
