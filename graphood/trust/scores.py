"""What a model says of each node."""

from dataclasses import dataclass
from functools import cached_property

import pandas as pd
from torch import Tensor


@dataclass(frozen=True, eq=False)
class Scores:
    """A model's verdict on every node of a graph, on the CPU."""

    logits: Tensor
    score: Tensor
    p_value: Tensor
    flagged: Tensor
    reason: pd.Categorical  # of each flagged node, in words
    shifted: bool | None
    second: Tensor | None = None  # our own logits, if `logits` are another model's; those are NaN where it gave none

    @property
    def belief(self) -> Tensor:
        return self.logits if self.second is None else self.second

    @cached_property
    def covered(self) -> Tensor:
        """Which nodes have a prediction."""
        return ~self.logits[:, 0].isnan()

    @cached_property
    def predicted(self) -> Tensor:
        return self.logits.argmax(dim=1).where(self.covered, self.belief.argmax(dim=1))
