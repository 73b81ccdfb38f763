"""Sending torch's large results to disk, so that the same code runs on a graph of any size, a user's too."""

from functools import cache
from typing import Any

import torch
from torch import Tensor
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_map_only

from graphood.graph.disk import Scratch

aten = torch.ops.aten
UNSET = (aten.empty, aten.empty_like, aten.empty_strided, aten.new_empty)
COPIES = (aten.clone, aten._to_copy)
OF_A_FACTORY = ("dtype", "layout", "device", "pin_memory", "memory_format")  # with `out=`, that array tells these


class Spill(TorchDispatchMode):
    """An operator writes straight to a mapped array if its result's shape is known beforehand. Else that is moved."""

    def __init__(self, scratch: Scratch) -> None:
        super().__init__()
        self.scratch = scratch

    @classmethod
    def _should_skip_dynamo(cls) -> bool:
        return False  # or the first operator would import the compiler, which takes seconds

    def __torch_dispatch__(self, operator: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs = kwargs or {}
        if not _allocates(operator):
            return operator(*args, **kwargs)
        if (like := self._foreseen(operator, args, kwargs)) is not None and not self.scratch.takes(like.nbytes):
            return operator(*args, **kwargs)
        if like is None:
            result = operator(*args, **kwargs)
            return tuple(map(self._moved, result)) if isinstance(result, tuple) else self._moved(result)
        if operator.overloadpacket in UNSET:
            return self._mapped(like)
        if operator.overloadpacket in COPIES:
            return self._mapped(like).copy_(args[0])
        if (writing := _writing(operator)) is None:
            return self._moved(operator(*args, **kwargs))
        options = {key: value for key, value in kwargs.items() if key in _names(writing)}
        return writing(*args, **options, **{_names(writing)[-1]: self._mapped(like)})

    def _foreseen(self, operator: Any, args: Any, kwargs: dict[str, Any]) -> Tensor | None:
        """The shape of a result on the CPU that may be large."""
        inputs = [one for one in _flat(args) if isinstance(one, Tensor)]
        small = inputs and sum(one.numel() * one.itemsize for one in inputs) < self.scratch.least
        if (small and "size" not in _names(operator)) or len(operator._schema.returns) != 1:
            return None
        if not all(map(_is_plain, inputs)) or torch.device(kwargs.get("device") or "cpu").type != "cpu":
            return None
        shapes, options = tree_map_only(Tensor, _shape_of, (args, kwargs))
        try:
            like = operator(*shapes, **options | ({"device": "meta"} if "device" in _names(operator) else {}))
        except RuntimeError:  # the shape depends on the values
            return None
        return like if isinstance(like, Tensor) and like.layout == torch.strided else None

    def _mapped(self, like: Tensor) -> Tensor:
        storage = torch.from_numpy(self.scratch.array(like.untyped_storage().nbytes())).untyped_storage()
        return torch.empty(0, dtype=like.dtype, device="cpu").set_(storage, 0, like.shape, like.stride())

    def _moved(self, result: Any) -> Any:
        large = isinstance(result, Tensor) and _is_plain(result) and self.scratch.takes(result.nbytes)
        return self._mapped(_shape_of(result)).copy_(result) if large else result


def _flat(args: Any) -> list[Any]:
    return [one for argument in args for one in (argument if isinstance(argument, list | tuple) else [argument])]


def _is_plain(tensor: Tensor) -> bool:
    return tensor.is_cpu and tensor.layout == torch.strided


def _shape_of(tensor: Tensor) -> Tensor:
    return torch.empty_strided(tensor.shape, tensor.stride(), dtype=tensor.dtype, device="meta")


@cache
def _allocates(operator: Any) -> bool:
    aliases = operator.is_view or operator._schema.is_mutable or operator is aten._unsafe_view.default
    return operator.namespace == "aten" and not aliases


@cache
def _names(operator: Any) -> list[str]:
    return [argument.name for argument in operator._schema.arguments]


@cache
def _writing(operator: Any) -> Any:
    """The overload that takes the same arguments, and one for the result."""

    def inputs(one: Any) -> list[tuple[str, str]]:
        return [(a.name, str(a.type)) for a in one._schema.arguments if not a.is_out and a.name not in OF_A_FACTORY]

    overloads = (getattr(operator.overloadpacket, name) for name in operator.overloadpacket.overloads())
    writers = (one for one in overloads if sum(a.is_out for a in one._schema.arguments) == 1)
    return next((one for one in writers if inputs(one) == inputs(operator)), None)
