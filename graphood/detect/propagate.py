"""Any score, smoothed over the graph. With energy it is GNNSafe (Wu et al., 2023)."""

from torch import Tensor

from graphood.data.scenario import Development
from graphood.detect.detector import Detector
from graphood.nn.backbones import Backbone, Forward
from graphood.nn.functional import Propagation
from graphood.options import Isolated, Natural, Probability


class Propagate(Detector, kind="propagate"):
    """Repeats s <- alpha s + (1 - alpha) (the mean of s over neighbours), from another detector's score."""

    def __init__(self, detector: Detector, steps: Natural, alpha: Probability, isolated: Isolated) -> None:
        super().__init__()
        self.detector, self.propagation = detector, Propagation(steps, alpha, isolated)
        self.reason = f"{detector.reason}, at and around the node"

    def fit(self, backbone: Backbone, development: Development) -> None:
        self.detector.fit(backbone, development)

    def score(self, forward: Forward) -> Tensor:
        return self.propagation(self.detector.score(forward), forward.graph.edges)
