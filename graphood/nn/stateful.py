"""Modules whose plain attributes travel with their weights."""

from collections.abc import Callable
from typing import Any, Self

from lightning_utilities import apply_to_collection
from torch import Tensor, nn


class Stateful(nn.Module):
    """`state_dict` also holds each public attribute that is made of numbers, text and tensors.

    So what a module notes between rounds survives a restart, and comes back from another process.
    """

    def get_extra_state(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if _is_state(name) and _is_plain(value)}

    def set_extra_state(self, state: dict[str, Any]) -> None:
        vars(self).update(state)

    def _apply(self, fn: Callable[[Tensor], Tensor], recurse: bool = True) -> Self:
        """The state moves with the weights, so a run can go on where it was not begun."""
        self.set_extra_state(apply_to_collection(self.get_extra_state(), Tensor, fn))
        return super()._apply(fn, recurse)


def _is_state(name: str) -> bool:
    return not name.startswith("_") and name != "training"


def _is_plain(value: Any) -> bool:
    if type(value) in (list, tuple, dict):
        return all(map(_is_plain, value.values() if isinstance(value, dict) else value))
    return type(value) in (type(None), bool, int, float, str, Tensor)
