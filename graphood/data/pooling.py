"""Measuring over the nodes of several graphs."""

from collections.abc import Iterable

import torch
from torch import Tensor

from graphood.data.dataset import Nodes
from graphood.metrics import CLASSIFICATION_METRICS, require_finite


def pooled_metric(metric: str, outputs: Iterable[tuple[Tensor, Nodes]]) -> float | None:
    """A classification metric over the labelled nodes of all graphs together, given each graph's logits."""
    pairs = [(logits[known.index], known.y) for logits, nodes in outputs if len(known := nodes.labelled())]
    if not pairs:
        return None
    logits, y = (torch.cat(column) for column in zip(*pairs, strict=True))
    return CLASSIFICATION_METRICS[metric](require_finite(logits, "the logits"), y.to(logits.device))
