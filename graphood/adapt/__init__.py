"""Adapters: a trained backbone and a graph in, predictions out. They get no labels and change nothing."""
