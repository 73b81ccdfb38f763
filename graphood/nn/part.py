"""Modules that `model.ckpt` can hold: a stable kind name, plain arguments and tensors."""

import inspect
from typing import Any, ClassVar, Self

import torch
from torch import Tensor, nn

from graphood.errors import GraphoodError


class Part(nn.Module):
    """Subclass as `class Mine(Part, kind="mine")`. Constructor arguments must be plain values or parts.

    A file names only kinds, and a kind exists only once its class is imported, so a file chooses no code.
    """

    kind: ClassVar[str]
    _kinds: ClassVar[dict[str, type[Part]]] = {}
    _arguments: dict[str, Any]

    def __init_subclass__(cls, kind: str | None = None) -> None:
        if kind is None:
            return
        taken = Part._kinds.get(kind, cls)
        if (taken.__module__, taken.__qualname__) != (cls.__module__, cls.__qualname__):
            raise GraphoodError(f"{cls.__name__} cannot be of kind {kind!r}: {taken.__name__} is")
        cls.kind = kind
        Part._kinds[kind] = cls

    def __new__(cls, *args: Any, **kwargs: Any) -> Self:
        part = super().__new__(cls)
        signature = inspect.signature(cls.__init__)
        bound = signature.bind_partial(part, *args, **kwargs)
        bound.apply_defaults()  # so that a later change of default leaves saved models as they were
        named = list(signature.parameters.values())[1:]
        part.__dict__["_arguments"] = {
            parameter.name: bound.arguments[parameter.name]
            for parameter in named
            if parameter.name in bound.arguments and parameter.kind not in _VARIADIC
        }
        return part

    def describe(self) -> dict[str, Any]:
        """How to build this part again, in plain values."""
        if "kind" not in vars(type(self)):
            name = type(self).__name__
            raise GraphoodError(f'{name} cannot be saved: declare it as `class {name}(..., kind="a_name")`')
        plain = {name: value for name, value in self._arguments.items() if not isinstance(value, Part)}
        parts = {name: value.describe() for name, value in self._arguments.items() if name not in plain}
        return {"kind": self.kind, "arguments": plain, "parts": parts}

    def store(self) -> dict[str, Any]:
        return {**self.describe(), "tensors": {name: value.cpu() for name, value in self.state_dict().items()}}


_VARIADIC = (inspect.Parameter.VAR_POSITIONAL, inspect.Parameter.VAR_KEYWORD)


def restore(stored: dict[str, Any]) -> Any:
    """The inverse of `Part.store`."""
    tensors: dict[str, Tensor] = stored["tensors"]
    with torch.device("meta"):  # allocates nothing and draws no random numbers
        part = _build(stored)
    for name, _ in list(part.named_buffers()):  # fitting may have changed a buffer's shape
        owner, _dot, attribute = name.rpartition(".")
        setattr(part.get_submodule(owner), attribute, tensors[name])
    part.load_state_dict(tensors, assign=True)
    return part.eval()


def _build(description: dict[str, Any]) -> Part:
    kind = description["kind"]
    if kind not in Part._kinds:
        raise GraphoodError(f"it holds a part of unknown kind {kind!r}; choose the config that defines it")
    parts = {name: _build(part) for name, part in description["parts"].items()}
    return Part._kinds[kind](**description["arguments"], **parts)
