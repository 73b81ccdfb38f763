"""What a user keeps. The commands and `Monitor` are two doors to it."""

from collections.abc import Mapping, Sequence
from copy import copy
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
import torch
from torch import Tensor, nn

from graphood.adapt.adapter import Adapter, Mix, Subject, alone
from graphood.adapt.adapting import Adapting, Outcome, Row, measured
from graphood.adapt.change import Usual
from graphood.adapt.summary import Summary
from graphood.classify.committee import Committee
from graphood.classify.outside import bare_share, pooled
from graphood.data.answers import Answers
from graphood.data.dataset import Dataset, Nodes, Source
from graphood.data.preprocess import Preprocess
from graphood.data.scenario import stream
from graphood.data.sources.pyg import Pyg
from graphood.data.sources.user_tables import UserTables
from graphood.data.split import NEW
from graphood.data.tables.quantities import Age, Date
from graphood.data.tables.schema import Schema
from graphood.detect.detector import Detector
from graphood.detect.threshold import Calibration
from graphood.errors import GraphoodError
from graphood.fit.fitter import Fitter
from graphood.graph import Graph
from graphood.graph.features import scale_columns
from graphood.metrics import require_finite
from graphood.model.classifier import HeldOut
from graphood.model.frames import categorical
from graphood.model.known import Known, in_development
from graphood.nn.backbones import Backbone, Forward
from graphood.trust.profile import Profile
from graphood.trust.risk import FEWEST, Risk
from graphood.trust.scores import Scores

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
    committee: Committee | None = None
    usual: Usual | None = None  # these two need enough labels, and format version 4
    risk: Risk | None = None
    measured: dict[str, Any] | None = None  # how right the classifier and its members were in training
    profile: Profile | None = None  # if it was trained on one graph
    doubtful: list[dict[str, Any]] | None = None  # training labels that look wrong, by a hash of the node's id
    pool: Tensor | None = None  # if it watches another model: the weights of our opinion and of that one's
    network: nn.Module | None = field(default=None, repr=False)  # that model, if it was given; it is not saved
    held_out: HeldOut | None = field(default=None, repr=False)  # just after training; it is not saved

    @property
    def device(self) -> torch.device:
        return self.calibration.scores.device

    def to(self, device: torch.device) -> Self:
        for name in PARTS:
            getattr(self, name).to(device).eval()
        if self.committee:
            self.committee.to(device)
        return self

    @property
    def subject(self) -> Subject:
        return Subject(self.backbone, self.summary, self.usual, self._mixer)

    def _mixer(self, graph: Graph) -> Mix:
        if (graph.given is None) != (self.pool is None):
            raise GraphoodError(
                "this model was trained without dataset.predictions; train it with them, so that their risk is known"
                if self.pool is None
                else "this model watches another one, and needs that one's output in dataset.predictions"
            )
        mix, given, pool = self.committee.mixer(graph) if self.committee else alone(graph), graph.given, self.pool
        if given is None or pool is None:
            return mix
        if self.measured and self.measured["bare_predictions"] < 0.5 and len(given) > 20 and bare_share(given) == 1:
            raise GraphoodError("the predictions are bare classes, and in training they had probabilities; give those")
        return lambda logits, correction: pooled(mix(logits, correction), given.to(logits), pool.to(logits))

    def predict(self, graph: Graph) -> Tensor:
        """The classifier's logits. `graph` has been through `preprocess`, here and below."""
        return self.subject.predict(graph.to(self.device)).cpu() if graph.given is None else graph.given

    def score(self, graph: Graph, whole: bool = True) -> Scores:
        mix, scores = self._mixer(graph.to(self.device)), self.detect(graph, whole)
        ours = mix(scores.logits.to(self.device), None).cpu()
        return replace(scores, logits=ours) if graph.given is None else replace(scores, logits=graph.given, second=ours)

    @torch.no_grad()
    def detect(self, graph: Graph, whole: bool = True) -> Scores:
        """With the backbone's logits. Of a graph that is not `whole`, no shift of all its nodes counts."""
        forward, watched = self.passes(graph)
        score, reasons, shares, shifted, level = self.detector.assess(watched)
        if level and not whole:
            score, shares = score - level, shares[:, :-1]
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
        return self.calibration.notes(self.labelled) + ([] if self.risk else [self.why_no_risk])

    @property
    def why_no_risk(self) -> str:
        if self.measured is None:
            return "this model is from an earlier release, and needs retraining to give a risk or an accuracy"
        return f"this model has too few labels to give a risk or an accuracy: it needs {FEWEST} held-out predictions"

    def taught(self, parts: Tensor) -> Tensor:
        """From `known.part` to a mask of the nodes whose labels the classifier saw."""
        return parts != NEW if self.committee else in_development(parts)

    def saw(self, nodes: Nodes) -> Tensor:
        return self.taught(self.known.part(nodes))

    def at(self, false_alarm_rate: float) -> Self:
        """The same model with another threshold."""
        calibration = copy(self.calibration)
        calibration.false_alarm_rate = false_alarm_rate
        return replace(self, calibration=calibration)

    def adapt(
        self,
        group: Sequence[Nodes],
        adapter: Adapter,
        fitter: Fitter,
        seed: int,
        metric: str = "accuracy",
        answers: Mapping[Graph, Answers] | None = None,
        names: Sequence[str] = (),
    ) -> tuple[Row, list[Outcome]]:
        """Adapt to each graph alone. Its labels, whose classes have these `names`, only measure the gain."""
        adapter.check(self.backbone)
        adapting, given = Adapting(self.subject, adapter, fitter, seed), [(answers or {}).get(n.graph) for n in group]
        outcomes = [adapting(nodes.graph, own.nodes if own else None) for nodes, own in zip(group, given, strict=True)]
        rest = [own.others(nodes, names) if own else nodes for nodes, own in zip(group, given, strict=True)]
        return measured(rest, outcomes, metric), outcomes

    def reading(self, source: Source) -> Source:
        """Tables are read as the model's own were."""
        if isinstance(source, UserTables):
            if not self.schema:
                raise GraphoodError("the model was trained on another data set, and cannot read tables")
            return replace(source, schema=self.schema, network=self.network)
        if self.schema:
            raise GraphoodError("the model was trained on tables, and needs dataset=csv")
        return replace(source, class_names=self.class_names) if isinstance(source, Pyg) else source

    def read(self, source: Source, data_dir: Path = Path()) -> tuple[Nodes, Dataset]:
        """Of a user's graph, the nodes whose labels the classifier did not see; and all that was read."""
        dataset = self.preprocess.dataset(self.reading(source).load(data_dir, stream(0, "dataset")))
        nodes, expected = dataset.only_source, self.backbone.num_features
        if nodes.graph.num_features != expected:
            raise GraphoodError(f"the model was trained on {expected} features, and gets {nodes.graph.num_features}")
        return nodes[~self.saw(nodes)], dataset
