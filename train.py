from graphood.cli import train

if __name__ == "__main__":
    train()
