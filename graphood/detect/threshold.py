"""From scores to p-values and flags."""

import math

import torch
from torch import Tensor

from graphood.detect.fusion.mixture import quantile
from graphood.nn.part import Part

HIGH = 0.9


class Calibration(Part, kind="rank"):
    """p = (1 + the number of calibration nodes that score at least as high) / (1 + their number).

    An in-distribution node is as likely to take any rank among them, so p <= r has chance at most r.
    """

    scores: Tensor
    allowances: Tensor  # by class, what is taken off the score of a node that is predicted to be of it

    def __init__(self, false_alarm_rate: float) -> None:
        super().__init__()
        self.false_alarm_rate = false_alarm_rate
        self.register_buffer("scores", torch.empty(0))
        self.register_buffer("allowances", torch.empty(0))

    def allow_for_classes(self, scores: Tensor, y: Tensor, num_classes: int) -> None:
        """A rare class is unusual as a whole. If most of its labelled nodes score in the top tenth, it is lowered."""
        usual, self.allowances = quantile(scores, HIGH), scores.new_zeros(num_classes)
        for label in y.unique():
            if len(own := scores[y == label]) > 1 and own.median() > usual:
                self.allowances[label] = quantile(own, HIGH) - usual

    def allowing(self, scores: Tensor, logits: Tensor) -> Tensor:
        return scores - self.allowances[logits.argmax(dim=1)] if len(self.allowances) else scores

    @property
    def can_flag(self) -> bool:
        return 1 / (1 + len(self.scores)) <= self.false_alarm_rate

    def fit(self, scores: Tensor) -> None:
        self.scores = scores.sort().values

    def p_values(self, scores: Tensor) -> Tensor:
        at_least = len(self.scores) - torch.searchsorted(self.scores, scores.contiguous())
        return (1 + at_least).cpu().double() / (1 + len(self.scores))

    def flags(self, p_values: Tensor) -> Tensor:
        return p_values <= self.false_alarm_rate

    def notes(self, labelled: int) -> list[str]:
        """`labelled` is the number of labelled nodes that the calibration nodes were drawn from."""
        needed = math.ceil(1 / self.false_alarm_rate) - 1
        if self.can_flag:
            return []
        enough = math.ceil(labelled * (needed + 1) / len(self.scores))
        return [
            f"no node can be flagged: false_alarm_rate={self.false_alarm_rate} needs {needed} calibration nodes"
            f" and there are {len(self.scores)}; {enough} labelled nodes are enough, or raise the rate"
        ]
