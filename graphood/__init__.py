"""Find the nodes that a trained GNN should not be trusted on, and adapt it to a shifted graph."""
