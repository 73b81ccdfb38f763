"""What a user keeps. The commands and `Monitor` are two doors to it."""

from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from graphood.adapt.adapter import Adapter
from graphood.adapt.adapting import Adapting, Outcome, Row, measured
from graphood.adapt.summary import Summary
from graphood.data.dataset import Nodes, Source
from graphood.data.preprocess import Preprocess
from graphood.data.scenario import stream
from graphood.data.sources.pyg import Pyg
from graphood.data.sources.user_tables import UserTables
from graphood.data.tables.quantities import Age, Date
from graphood.data.tables.schema import Schema
from graphood.detect.detector import Detector
from graphood.detect.threshold import Calibration
from graphood.errors import GraphoodError
from graphood.fit.fitter import Fitter
from graphood.graph import Graph
from graphood.graph.features import scale_columns
from graphood.metrics import require_finite
from graphood.model.known import Known
from graphood.nn.backbones import Backbone, Forward
from graphood.trust.scores import Scores
from graphood.trust.verdict import moved_columns, verdict

PARTS = ("preprocess", "backbone", "detector", "calibration")


@dataclass(eq=False)
class Model:
    """A trained backbone, with all that reading, scoring and adapting a new graph takes."""

    preprocess: Preprocess
    backbone: Backbone
    detector: Detector
    calibration: Calibration
    class_names: list[str]
    known: Known
    labelled: int  # how many nodes had labels, test nodes included
    summary: Summary
    settings: dict[str, Any]  # those that it was trained with
    schema: Schema | None = None  # if that was on tables

    @property
    def device(self) -> torch.device:
        return self.calibration.scores.device

    def to(self, device: torch.device) -> Self:
        for name in PARTS:
            getattr(self, name).to(device).eval()
        return self

    @torch.no_grad()
    def score(self, graph: Graph) -> Scores:
        """`graph` has been through `preprocess`."""
        forward, watched = self.passes(graph)
        score, reasons, shares, shifted = self.detector.assess(watched)
        score = self.calibration.allowing(require_finite(score, f"the scores on {graph.name}"), forward.logits)
        if graph.unseen is not None:  # such a value is a sign of shift whatever the detector makes of it
            unseen = torch.from_numpy(graph.unseen != "").to(self.device)
            score = torch.where(unseen, score.maximum(self.calibration.scores[-1]) + 1, score)
        p_value = self.calibration.p_values(score)
        flagged = self.calibration.flags(p_value)
        codes = (1 + shares.argmax(dim=1).cpu()) * flagged
        reason = categorical(codes, ["", *reasons])
        if graph.unseen is not None and (odd := (graph.unseen != "") & flagged.numpy()).any():
            reason = pd.Categorical(np.where(odd, graph.unseen, np.asarray(reason, dtype=object)))
        return Scores(forward.logits.cpu(), score.cpu(), p_value, flagged, reason, shifted)

    def passes(self, graph: Graph) -> tuple[Forward, Forward]:
        """The one that predicts, and the one that the detector sees."""
        forward = Forward(self.backbone, graph.to(self.device))
        undated = self.undated(forward.graph)
        return forward, forward if undated is forward.graph else Forward(self.backbone, undated)

    def undated(self, graph: Graph) -> Graph:
        """What the detector sees. Dates are set to their usual value, because time passing is no shift."""
        if not self.schema or not any(
            dated := [isinstance(column, Age | Date) for column in self.schema.encoding.owners]
        ):
            return graph
        return replace(graph, x=scale_columns(graph.x, 1 - torch.tensor(dated, device=graph.device).float()))

    def notes(self) -> list[str]:
        return self.calibration.notes(self.labelled)

    def at(self, false_alarm_rate: float) -> Self:
        """The same model with another threshold."""
        calibration = copy(self.calibration)
        calibration.false_alarm_rate = false_alarm_rate
        return replace(self, calibration=calibration)

    def verdict(self, graph: Graph, scores: Scores) -> dict[str, Any]:
        new = ~self.known(Nodes.unlabelled(graph))
        return verdict(graph, scores, new, self.calibration, moved_columns(graph, self.summary, self.schema))

    def adapt(
        self, group: Sequence[Nodes], adapter: Adapter, fitter: Fitter, seed: int, metric: str = "accuracy"
    ) -> tuple[Row, list[Outcome]]:
        """Adapt to each graph alone. The labels only measure the gain."""
        adapter.check(self.backbone)
        adapting = Adapting(self.backbone, self.summary, adapter, fitter, seed)
        outcomes = [adapting(nodes.graph) for nodes in group]
        return measured(group, outcomes, metric), outcomes

    def reading(self, source: Source) -> Source:
        """Tables are read as the model's own were."""
        if isinstance(source, UserTables):
            if not self.schema:
                raise GraphoodError("the model was trained on another data set, and cannot read tables")
            return replace(source, schema=self.schema)
        if self.schema:
            raise GraphoodError("the model was trained on tables, and needs dataset=csv")
        return replace(source, class_names=self.class_names) if isinstance(source, Pyg) else source

    def read(self, source: Source) -> tuple[Nodes, list[str]]:
        """Of a user's graph, the nodes that the model was not fitted on; and the notes of reading it."""
        dataset = self.reading(source).load(Path(), stream(0, "dataset"))
        nodes, expected = self.preprocess.dataset(dataset).only_source, self.backbone.num_features
        if nodes.graph.num_features != expected:
            raise GraphoodError(f"the model was trained on {expected} features, and gets {nodes.graph.num_features}")
        return nodes[~self.known(nodes)], list(dataset.notes)


def categorical(codes: Tensor, words: Sequence[str]) -> pd.Categorical:
    """`words[code]` for each code, in a byte a node. The words need not differ."""
    places, distinct = pd.factorize(np.array(words, dtype=object))
    return pd.Categorical.from_codes(places[codes.numpy()], distinct)
