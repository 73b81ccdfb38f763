"""What every method must do. The methods are found from their YAML files."""

import pytest
import torch

from graphood.detect.energy import Energy
from graphood.testing import check_method
from tests.helpers import QUICK_GOLD, choices


@pytest.mark.parametrize("method", choices("method"))
def test_method(method):
    quick = QUICK_GOLD if method == "gold" else ["method.epochs=40"]
    check_method(f"method={method}", *quick)


@pytest.mark.parametrize(
    ("score", "complaint"),
    [
        (lambda self, forward: forward.logits.logsumexp(dim=1), "AUROC"),
        (lambda self, forward: -forward.logits.logsumexp(dim=1) + torch.rand(1) / 1000, "scores differently"),
    ],
)
def test_a_broken_method_is_caught(monkeypatch, score, complaint):
    monkeypatch.setattr(Energy, "score", score)
    with pytest.raises(AssertionError, match=complaint):
        check_method("method=energy", "method.epochs=20")


def test_a_leak_is_caught(monkeypatch):
    def fit(self, backbone, development):
        backbone.last.bias += development.calibration[0].y[:5] / 10

    monkeypatch.setattr(Energy, "fit", fit)
    with pytest.raises(AssertionError, match="scrambled"):
        check_method("method=energy", "method.epochs=20")
