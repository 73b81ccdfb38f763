"""What a model says of each node."""

from dataclasses import dataclass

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
