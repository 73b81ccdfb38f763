"""What a model's scores say of a graph."""
