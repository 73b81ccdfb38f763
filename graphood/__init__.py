"""Find the nodes that a trained GNN should not be trusted on, and adapt it to a shifted graph."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from graphood.errors import GraphoodError

if TYPE_CHECKING:
    from graphood.monitor import Monitor

__all__ = ["GraphoodError", "Monitor"]


def __getattr__(name: str) -> Any:
    """The API imports torch, which takes seconds, so it waits until it is used."""
    if name not in __all__:
        raise AttributeError(f"module 'graphood' has no attribute {name!r}")
    return getattr(import_module("graphood.monitor"), name)
