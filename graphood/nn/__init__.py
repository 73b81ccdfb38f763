"""Backbones, generators and the other networks."""
