"""Measures of detection and classification, which are fractions, and of shift.

Those that rank come from torchmetrics. It takes seconds to import, so scoring, which only counts, does without it.
"""

from collections.abc import Callable
from itertools import accumulate

import torch
from torch import Tensor

from graphood.errors import Diverged, GraphoodError


def require_finite(values: Tensor, what: str) -> Tensor:
    if not values.isfinite().all():
        raise Diverged(f"{what} are not finite")
    return values


def _ranks(scores: Tensor) -> Tensor:
    """Ranks in [0, 1] that keep ties. torchmetrics would squash other scores into ties with a sigmoid."""
    distinct, rank = require_finite(scores, "the scores").cpu().unique(return_inverse=True)
    return rank.double() / len(distinct)


def _normality(inliers: Tensor, outliers: Tensor) -> tuple[Tensor, Tensor]:
    """Predictions and targets with in-distribution as the positive class, as in the benchmark."""
    is_inlier = torch.arange(len(inliers) + len(outliers), device="cpu") < len(inliers)
    return _ranks(-torch.cat([inliers, outliers])), is_inlier.long()


def auroc(inliers: Tensor, outliers: Tensor) -> float:
    """The chance that an outlier scores higher than an inlier."""
    from torchmetrics.functional.classification import binary_auroc

    return float(binary_auroc(*_normality(inliers, outliers), validate_args=False))


def roc_curve(inliers: Tensor, outliers: Tensor) -> tuple[Tensor, Tensor]:
    """The shares of outliers and of inliers that are accepted, as the threshold rises."""
    from torchmetrics.functional.classification import binary_roc

    return binary_roc(*_normality(inliers, outliers), validate_args=False)[:2]


def detection_metrics(inliers: Tensor, outliers: Tensor) -> dict[str, float]:
    """AUROC, AUPR, and FPR95: the share of outliers accepted when 95% of inliers are. One sort serves all three."""
    outliers_accepted, inliers_accepted = (share.double() for share in roc_curve(inliers, outliers))
    right, wrong = len(inliers) * inliers_accepted[1:], len(outliers) * outliers_accepted[1:]
    return {
        "auroc": float(torch.trapezoid(inliers_accepted, outliers_accepted)),
        "aupr": float(inliers_accepted.diff() @ (right / (right + wrong))),
        "fpr95": float(outliers_accepted[inliers_accepted.float() >= 0.95][0]),
    }


def _predicted(outputs: Tensor) -> Tensor:
    """`outputs` are logits or predicted classes."""
    return outputs.argmax(dim=1) if outputs.ndim == 2 else outputs


def accuracy(outputs: Tensor, y: Tensor) -> float:
    return float((_predicted(outputs) == y).count_nonzero() / len(y))


def macro_f1(outputs: Tensor, y: Tensor) -> float:
    """Over the classes that are predicted or true somewhere. A new export may have some that the model lacks."""
    predicted = _predicted(outputs)
    either = torch.cat([predicted, y]).bincount()
    return float((2 * y[predicted == y].bincount(minlength=len(either)) / either).nanmean())


def roc_auc(logits: Tensor, y: Tensor) -> float:
    """For two classes. The logits' difference ranks as the probability does, and never saturates."""
    from torchmetrics.functional.classification import binary_auroc

    if y.min() == y.max():
        raise GraphoodError(f"ROC-AUC needs both classes, and the {len(y)} nodes to score have one")
    return float(binary_auroc(_ranks(logits[:, 1] - logits[:, 0]), y.cpu(), validate_args=False))


def central_moments(rows: Tensor) -> Tensor:
    """5 x width: each column's mean, and its second to fifth central moment."""
    mean = rows.mean(dim=0)

    def sums(centred: Tensor) -> Tensor:
        return torch.stack([power.sum(dim=0) for power in accumulate([centred] * 5, torch.mul)][1:])

    return torch.cat([mean[None], torch.stack([sums(part - mean) for part in rows.split(8192)]).sum(0) / len(rows)])


def cmd(first: Tensor, second: Tensor) -> Tensor:
    """The central moment discrepancy (Zellinger et al., 2017) between two sets of `central_moments`."""
    return (first - second).norm(dim=1).sum()


CLASSIFICATION_METRICS: dict[str, Callable[[Tensor, Tensor], float]] = {
    "accuracy": accuracy,
    "macro_f1": macro_f1,
    "roc_auc": roc_auc,
}
