"""Config in, checked plain objects out. The only package that knows Hydra."""
