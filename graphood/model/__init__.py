"""`Model`: what it does, how it is fitted, and its file."""
