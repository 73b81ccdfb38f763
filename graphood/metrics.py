"""Measures of detection and classification, on torchmetrics. All are fractions."""

from collections.abc import Callable

import torch
from torch import Tensor
from torchmetrics.functional.classification import (
    binary_auroc,
    binary_average_precision,
    binary_roc,
    multiclass_accuracy,
    multiclass_f1_score,
)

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
    is_inlier = torch.arange(len(inliers) + len(outliers)) < len(inliers)
    return _ranks(-torch.cat([inliers, outliers])), is_inlier.long()


def auroc(inliers: Tensor, outliers: Tensor) -> float:
    """The chance that an outlier scores higher than an inlier."""
    return float(binary_auroc(*_normality(inliers, outliers)))


def roc_curve(inliers: Tensor, outliers: Tensor) -> tuple[Tensor, Tensor]:
    """The shares of outliers and of inliers that are accepted, as the threshold rises."""
    return binary_roc(*_normality(inliers, outliers))[:2]


def detection_metrics(inliers: Tensor, outliers: Tensor) -> dict[str, float]:
    """AUROC, AUPR, and FPR95: the share of outliers accepted when 95% of inliers are."""
    outliers_accepted, inliers_accepted = roc_curve(inliers, outliers)
    return {
        "auroc": auroc(inliers, outliers),
        "aupr": float(binary_average_precision(*_normality(inliers, outliers))),
        "fpr95": float(outliers_accepted[inliers_accepted >= 0.95][0]),
    }


def _classes(logits: Tensor, y: Tensor) -> int:
    return max(logits.shape[1], int(y.max()) + 1)  # a new export may have classes that the model lacks


def accuracy(logits: Tensor, y: Tensor) -> float:
    return float(multiclass_accuracy(logits.argmax(1), y, _classes(logits, y), "micro", validate_args=False))


def macro_f1(logits: Tensor, y: Tensor) -> float:
    return float(multiclass_f1_score(logits.argmax(1), y, _classes(logits, y), "macro", validate_args=False))


def roc_auc(logits: Tensor, y: Tensor) -> float:
    """For two classes. The logits' difference ranks as the probability does, and never saturates."""
    if y.min() == y.max():
        raise GraphoodError(f"ROC-AUC needs both classes, and the {len(y)} nodes to score have one")
    return float(binary_auroc(_ranks(logits[:, 1] - logits[:, 0]), y.cpu(), validate_args=False))


CLASSIFICATION_METRICS: dict[str, Callable[[Tensor, Tensor], float]] = {
    "accuracy": accuracy,
    "macro_f1": macro_f1,
    "roc_auc": roc_auc,
}
