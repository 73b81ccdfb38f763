"""PyG's own layers."""

import platform

from graphood.errors import GraphoodError


def require_pyg_layers(needer: str) -> None:
    """Tries to build one, so that the refusal ends with the first PyG that can."""
    from torch_geometric.nn import SimpleConv

    try:
        SimpleConv()
    except TypeError as error:
        cause = f"PyG cannot build them on Python {platform.python_version()}"
        raise GraphoodError(f"{needer} needs PyG's layers, and {cause}; use Python 3.14") from error
