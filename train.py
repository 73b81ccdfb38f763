"""`graphood train`. It goes through @hydra.main, which Hydra's tab completion looks for here."""

from graphood.cli import train

if __name__ == "__main__":
    train()
