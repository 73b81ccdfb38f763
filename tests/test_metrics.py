import numpy as np
import pytest
import torch
from sklearn import metrics as reference

from graphood import metrics
from graphood.errors import Diverged


@pytest.mark.parametrize("offset", [0, 20, -1000])
def test_detection_metrics_equal_scikit_learns_with_ties_and_at_any_offset(offset):
    torch.manual_seed(0)
    inliers, outliers = (torch.randn(300) * 4).round() + offset, (torch.randn(500) * 4 + 5).round() + offset
    is_inlier, normality = np.arange(800) < 300, -torch.cat([inliers, outliers]).numpy()
    accepted_up_to = inliers.sort().values[284]  # 95% of 300
    assert metrics.detection_metrics(inliers, outliers) == pytest.approx(
        {
            "auroc": reference.roc_auc_score(is_inlier, normality),
            "aupr": reference.average_precision_score(is_inlier, normality),
            "fpr95": (outliers <= accepted_up_to).float().mean().item(),
        },
        abs=1e-6,
    )


@pytest.mark.parametrize("bad", [float("nan"), float("inf")])
def test_scores_that_are_not_finite_are_refused(bad):
    with pytest.raises(Diverged):
        metrics.detection_metrics(torch.tensor([0.0, bad]), torch.ones(2))


def test_classification_metrics_equal_scikit_learns_on_uneven_classes():
    torch.manual_seed(0)
    logits, y = 50 * torch.randn(200, 2), (torch.rand(200) < 0.2).long()
    assert metrics.accuracy(logits, y) == pytest.approx(reference.accuracy_score(y, logits.argmax(1)))
    assert metrics.macro_f1(logits, y) == pytest.approx(reference.f1_score(y, logits.argmax(1), average="macro"))
    assert metrics.roc_auc(logits, y) == pytest.approx(reference.roc_auc_score(y, logits[:, 1] - logits[:, 0]))
