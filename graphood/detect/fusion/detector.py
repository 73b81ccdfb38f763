"""Fusion: several signals, weighted by how many of the scored graph's nodes each one sets apart."""

from functools import cache
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor

from graphood.data.scenario import Development
from graphood.detect.detector import Assessment, Detector
from graphood.detect.fusion.mixture import (
    FEW,
    normal_scores,
    outlying,
    proportions,
    quantile,
    rise,
    spread,
    standardised,
)
from graphood.detect.fusion.signals import MEASUREMENTS, Signals, sample
from graphood.nn.backbones import Backbone, Forward
from graphood.nn.settled import once, settle
from graphood.options import Count, Positive, Weight

SAMPLE = 4096  # nodes whose measurements are kept
SPILL = 35  # a share s of outlying nodes may raise their neighbours' signals by 35 s deviations


class Signal(NamedTuple):
    """A measurement, and the reason that it gives for a flag."""

    reason: str
    parts: dict[str, float]  # a sum of standardised measurements
    spill: float = SPILL


LOCAL = (  # these also show whether a whole graph has shifted
    Signal("its features are unlike its neighbours'", {"disagreement": 1}, spill=SPILL / 4),
    Signal("its edges join unrelated parts of the graph", {"mixing": 1, "degree": 0.5}),
    Signal("its neighbours fit neither it nor each other", {"disagreement": 1, "mixing": 1}),
    Signal("its feature values are unusual", {"profile": 1}, spill=0),
    Signal("it has unusually many edges", {"degree": 1}, spill=0),
    Signal("it has unusually few edges", {"degree": -1}, spill=0),
)
NOVEL = Signal("it is unlike any training node", {"novelty": 1, "doubt": 0.5})
REGIONAL = Signal("it lies in a region with no labelled nodes", {"remoteness": 1, "doubt": 0.25, "energy": 0.25})
SIGNALS = (*LOCAL, NOVEL, REGIONAL)
WHOLE_GRAPH = "the graph as a whole has shifted"


class Fusion(Detector, kind="fusion"):
    """score = standardised log sum_k w_k exp(z_k), plus a level that rises as the graph's bulk moves."""

    source: Tensor  # the measurements of some nodes of the source graphs
    validation: Tensor  # of some validation nodes
    calibration: Tensor  # and of some calibration nodes

    def __init__(
        self,
        rank: Count = 64,
        references: Count = 1024,
        least_weight: Positive = 0.003,
        tolerance: Weight = 0.4,
        gain: Weight = 7.0,
    ) -> None:
        super().__init__()
        self.signals = Signals(rank, references)
        self.least_weight, self.tolerance, self.gain = least_weight, tolerance, gain
        for name in ("source", "validation", "calibration"):
            self.register_buffer(name, torch.empty(0))

    def fit(self, backbone: Backbone, development: Development) -> None:
        rng = torch.Generator().manual_seed(torch.initial_seed())
        self.signals.fit(development, rng)
        measured = [self.signals(Forward(backbone, nodes.graph))[nodes.index] for nodes in development.validation]
        self.validation = sample(torch.cat(measured), SAMPLE, rng)
        self.signals.add_labelled(development.validation, rng)
        settle(self.signals, (nodes.graph for nodes in development.train))
        measure = cache(lambda graph: self._measure(Forward(backbone, graph)))
        self.source = sample(torch.cat([measure(nodes.graph) for nodes in development.train]), SAMPLE, rng)
        self.calibration = sample(torch.cat([measure(n.graph)[n.index] for n in development.calibration]), SAMPLE, rng)

    def score(self, forward: Forward) -> Tensor:
        return self.assess(forward).score

    def assess(self, forward: Forward) -> Assessment:
        measured = self._measure(forward)
        z, source, validation, calibration = self._standardise(measured)
        local = [group[:, : len(LOCAL)] for group in (z, source, validation)]
        outliers = (outlying(local[0]) - outlying(local[1])).clamp(min=0)
        level = self._level(measured[:, MEASUREMENTS.index("drift")], outliers, *local)
        log_weights = self._weights(z, source).log()
        # What all nodes share is left to the level. Beside a faulty minority more is taken off, because some nodes
        # have more faulty neighbours than the median one.
        evidence = z - (1 + 12 * outliers.max()).clamp(max=1.5) * rise(z, source, 0.5) + log_weights
        # This keeps the order, and puts the threshold in the same place whatever the weights are.
        own = standardised(evidence.logsumexp(dim=1), (calibration + log_weights).logsumexp(dim=1))

        of_graph = (level / (level + F.softplus(own)))[:, None]
        shares = torch.cat([(1 - of_graph) * evidence.softmax(dim=1), of_graph], dim=1)
        return Assessment(
            own + level, (*(signal.reason for signal in SIGNALS), WHOLE_GRAPH), shares, bool(level > 1), level
        )

    def _measure(self, forward: Forward) -> Tensor:
        return once(self.signals, forward.graph, lambda: self.signals(forward))

    def _standardise(self, measured: Tensor) -> tuple[Tensor, ...]:
        """The signals of the scored nodes and of the three kept samples, as normal scores."""
        groups = (measured, self.source, self.validation, self.calibration)
        sizes, typical = [len(group) for group in groups], self.source.nanmedian(dim=0).values.nan_to_num()
        values = (torch.cat(groups) - typical).nan_to_num()
        parts = values.new_tensor([[signal.parts.get(name, 0) for signal in SIGNALS] for name in MEASUREMENTS])
        sums = values / spread(values.split(sizes)[2]) @ parts
        # The source's unlabelled nodes may hold regions with no labels, so they cannot show what is normal for that.
        columns = [
            normal_scores(column, column.split(sizes)[2 if signal is REGIONAL else 1])
            for signal, column in zip(SIGNALS, sums.T.contiguous(), strict=True)
        ]
        return torch.stack(columns, dim=1).split(sizes)

    def _weights(self, z: Tensor, source: Tensor) -> Tensor:
        """A signal gets weight by setting some nodes apart, and none by raising them all."""
        risen, regional = rise(z, source, 0.3), SIGNALS.index(REGIONAL)
        # Faults anywhere raise and spread the regional signal, and its zero rests on few nodes.
        risen[regional] = 2 * risen[regional] + 2 / len(self.validation) ** 0.5
        return proportions(z - risen) + self.least_weight + 1 / len(z)

    def _level(self, drift: Tensor, outliers: Tensor, z: Tensor, source: Tensor, validation: Tensor) -> Tensor:
        """Grows with the rise of a signal's lowest fifth, beyond what chance and a faulty minority explain."""
        risen = torch.minimum(rise(z, source, 0.2), rise(z, validation, 0.2))
        # A graph drifts by chance along some direction, and a new class of nodes moves it too, so drift counts half.
        drifted = (quantile(drift, 0.2) + 0.84) / 2 - 4 / len(z) ** 0.5
        # A signal is excused by its own outliers, and by another's only if they are many. Any excuse the drift.
        excuses = outliers.clamp(min=outliers.max() - FEW) * z.new_tensor([signal.spill for signal in LOCAL])
        beyond = torch.maximum((risen - excuses).max(), drifted - SPILL * outliers.max())
        return self.gain * (beyond - self.tolerance - 3 / len(z) ** 0.5).clamp(min=0)
