"""One command's work and its folder."""
