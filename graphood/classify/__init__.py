"""What gives class probabilities beside the backbone."""
