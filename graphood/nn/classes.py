"""Statistics of rows by class."""

import torch.nn.functional as F
from torch import Tensor


def class_means(rows: Tensor, y: Tensor, classes: int) -> tuple[Tensor, Tensor]:
    """Each class's mean row, and its share of the rows."""
    members = F.one_hot(y, classes).to(rows.dtype)
    return members.T @ rows / members.sum(dim=0).clamp(min=1)[:, None], members.mean(dim=0)


def entropy(logits: Tensor) -> Tensor:
    """Of each row's softmax."""
    return -(logits.softmax(dim=1) * logits.log_softmax(dim=1)).sum(dim=1)
