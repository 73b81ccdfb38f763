from graphood.cli import adapt

if __name__ == "__main__":
    adapt()
