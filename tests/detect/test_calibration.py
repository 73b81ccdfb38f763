import pytest
import torch

from graphood.detect.threshold import Calibration


def calibrated(scores, rate):
    calibration = Calibration(rate)
    calibration.fit(scores)
    return calibration


def test_p_values_are_ranks_and_ties_count_against_a_flag():
    calibration = calibrated(torch.tensor([3.0, 1, 2, 2]), 0.2)
    p_values = calibration.p_values(torch.tensor([0.0, 2, 2.5, 3, 9]))
    assert p_values.tolist() == [1, 0.8, 0.4, 0.4, 0.2]
    assert calibration.flags(p_values).tolist() == [False] * 4 + [True]


@pytest.mark.parametrize("rate", [0.01, 0.05, 0.3])
def test_the_false_alarm_rate_holds(rate):
    torch.manual_seed(0)
    calibration = calibrated(torch.randn(20_000), rate)
    assert calibration.flags(calibration.p_values(torch.randn(20_000))).float().mean() == pytest.approx(rate, rel=0.2)


def test_too_few_nodes_are_reported():
    assert calibrated(torch.randn(19), 0.05).notes(90) == []
    assert "needs 19 calibration nodes and there are 18" in calibrated(torch.randn(18), 0.05).notes(90)[0]
