"""The logits behind whatever a user's network returns."""

from collections.abc import Callable
from typing import Any, NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor
from torch.overrides import TorchFunctionMode

from graphood.errors import GraphoodError

SQUASHES: dict[str, Callable[[Tensor], Tensor]] = {
    "log_softmax": lambda logits: logits.log_softmax(dim=1),
    "softmax": lambda logits: logits.softmax(dim=1),
    "sigmoid": torch.sigmoid,
    "log_sigmoid": F.logsigmoid,
}
MANY = 30  # nodes, whose logits would not all pass for probabilities by chance


class Logits(NamedTuple):
    """A network's output, with any last squashing undone."""

    values: Tensor  # a column an output
    squash: str | None  # that the network ended in


class Unsquashing(TorchFunctionMode):
    """Notes what goes into the last softmax or sigmoid. The energy of logits cannot be had back from their softmax."""

    last: Any = None

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if getattr(func, "__name__", "").removeprefix("special_") in {*SQUASHES, "expit"} and args:
            self.last = args[0]
        return func(*args, **(kwargs or {}))

    def logits(self, output: Tensor) -> Logits:
        if self.last is not None and self.last.numel() == output.numel():
            before = self.last.reshape(output.shape).float()
            for name, squash in SQUASHES.items():
                if torch.allclose(squash(before), output, atol=1e-2 if self.last.itemsize < 4 else 1e-5):
                    return Logits(before, name)
        return Logits(output, None)


def require_logits(values: Tensor, squash: str | None) -> None:
    advice = "make its forward return logits, or end in softmax, log_softmax, or sigmoid of one output"
    if squash in ("sigmoid", "log_sigmoid") and values.shape[1] > 1:
        raise GraphoodError(f"the network gives each class a sigmoid, so its probabilities do not add up; {advice}")
    if squash or len(values) < MANY:
        return
    inside = bool(((values >= 0) & (values <= 1)).all())
    totals = (values if inside else values.exp()).sum(dim=1)
    if inside if values.shape[1] == 1 else torch.allclose(totals, torch.ones_like(totals), atol=1e-3):
        raise GraphoodError(f"the network returns probabilities or their logarithms, and hides their logits; {advice}")
