"""How right a model is on labelled nodes."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from graphood.adapt.summary import Summary
from graphood.data.dataset import Nodes
from graphood.data.tables.table import listed
from graphood.metrics import accuracy, macro_f1
from graphood.trust.scores import Scores

Z = 1.645  # a normal variable stays within so many deviations nine times in ten


def judged(scores: Scores, nodes: Nodes) -> Tensor:
    """3 x n, for the labelled ones of the nodes: the predicted class, the true one, and whether it is flagged."""
    known = nodes[scores.covered[nodes.index]].labelled()
    return torch.stack([scores.predicted[known.index], known.y, scores.flagged[known.index]]).int()


def quality(parts: Sequence[Tensor]) -> dict[str, dict[str, Any]] | None:
    """Accuracy and macro F1 over some results of `judged`, the flagged and the unflagged nodes apart."""
    if not sum(part.shape[1] for part in parts):
        return None
    predicted, y, flagged = torch.cat(list(parts), dim=1)

    def of(which: Tensor) -> dict[str, Any]:
        measured = {f.__name__: f(predicted[which], y[which]) if which.any() else None for f in (accuracy, macro_f1)}
        return {"nodes": int(which.sum()), **measured}

    return {"all": of(flagged >= 0), "unflagged": of(flagged == 0), "flagged": of(flagged == 1)}


def figures(predicted: Tensor, y: Tensor) -> dict[str, Any]:
    if not len(y):
        return {"nodes": 0} | dict.fromkeys(("accuracy", "low", "high", "macro_f1"))
    right = int((predicted == y).sum())
    return {"nodes": len(y), "accuracy": right / len(y), **_interval(right, len(y)), "macro_f1": macro_f1(predicted, y)}


def by_class(predicted: Tensor, y: Tensor, names: Sequence[str]) -> dict[str, dict[str, Any]]:
    """Recall with its interval, and precision."""
    counts = (classes.bincount(minlength=len(names)).tolist() for classes in (y, predicted, y[predicted == y]))
    return {
        name: {"nodes": true, "recall": right / true if true else None, **_interval(right, true)}
        | {"precision": right / said if said else None}
        for name, true, said, right in zip(names, *counts, strict=True)
    }


def _interval(right: int, count: int) -> dict[str, float | None]:
    """Wilson's, at 90%."""
    if not count:
        return {"low": None, "high": None}
    margin = Z * (right * (count - right) / count + Z**2 / 4) ** 0.5
    return {
        end: min(1, max(0, (right + Z**2 / 2 + sign * margin) / (count + Z**2)))
        for end, sign in (("low", -1), ("high", 1))
    }


def untested_classes(class_names: Sequence[str], summary: Summary, held_out: Sequence[Nodes]) -> list[str]:
    """A note on the classes that the measured figures leave out."""
    if not len(y := torch.cat([torch.zeros(0, dtype=torch.long), *(nodes.labelled().y for nodes in held_out)])):
        return []
    absent = (y.bincount(minlength=len(class_names)) == 0) & (summary.class_counts > 0)
    names = [class_names[number] for number in absent.nonzero().flatten()]
    return (
        [f"no test node is of the class {listed(names)}, so accuracy and macro F1 say nothing of it"] if names else []
    )
