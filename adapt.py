"""`graphood adapt`. It goes through @hydra.main, which Hydra's tab completion looks for here."""

from graphood.cli import adapt

if __name__ == "__main__":
    adapt()
