"""From a method and its data to a `Model`."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from typing import TYPE_CHECKING, Any, cast

import torch
from torch import Tensor

from graphood.adapt.summary import Summary
from graphood.data.dataset import Nodes
from graphood.data.preprocess import Preprocess
from graphood.data.scenario import Development
from graphood.data.tables.schema import Schema
from graphood.detect.detector import Detector
from graphood.detect.energy import Energy
from graphood.detect.threshold import Calibration
from graphood.graph import Graph
from graphood.model.classifier import classify
from graphood.model.known import Known
from graphood.model.model import Model
from graphood.nn.settled import settle
from graphood.trust.profile import Profile

if TYPE_CHECKING:
    from graphood.fit.method import Method


@dataclass
class Origin:
    """What a model remembers of how its data was read."""

    preprocess: Preprocess = field(default_factory=Preprocess)
    schema: Schema | None = None
    labelled: int | None = None  # nodes; None is those of the development data
    settings: dict[str, Any] = field(default_factory=dict)  # by config group


def assemble(
    method: Method,
    development: Development,
    origin: Origin | None = None,
    false_alarm_rate: float = 0.05,
    seed: int = 0,
    device: torch.device | None = None,
    committee: bool = False,
    spare: Sequence[Nodes] = (),
) -> Model:
    """All that follows training: fit the detector and any committee, calibrate them, and summarise the source."""
    torch.manual_seed(seed)  # what follows is then the same, wherever the weights came from
    origin, device = origin or Origin(), device or torch.device("cpu")
    backbone, on_device = method.backbone.to(device).eval(), development.to(device)
    settle(backbone, (nodes.graph for nodes in on_device.train))
    names = {"preprocess": origin.preprocess, "backbone": backbone, "method": method}
    settings = {key: {"name": type(part).__name__.lower()} for key, part in names.items()} | origin.settings
    labelled = sum(map(len, (*development.train, *development.validation, *development.calibration)))
    model = Model(
        origin.preprocess,
        backbone,
        Energy() if method.detector is None else cast(Detector, method.detector),
        Calibration(false_alarm_rate),
        list(development.class_names),
        Known.of(development, spare if committee or origin.schema else ()),
        origin.labelled or labelled,
        Summary.of(backbone, on_device),
        {**settings, "classifier": "committee" if committee else "backbone", "seed": seed},
        origin.schema,
    ).to(device)
    _fit_detector(model, on_device)
    if len(development.train) == 1 and (origin.schema or model.known.rows is not None or committee):
        model.profile = Profile.of(development.train[0].graph, origin.schema.encoding if origin.schema else None)
    return replace(model, **vars(classify(backbone, on_device, [n.to(device) for n in spare] if committee else None)))


@torch.no_grad()
def _fit_detector(model: Model, development: Development) -> None:
    model.detector.fit(model.backbone, development.changed(model.undated))

    @cache
    def scored(graph: Graph) -> tuple[Tensor, Tensor]:
        forward, watched = model.passes(graph)
        return model.detector.score(watched), forward.logits

    def pooled(group: Sequence[Nodes]) -> list[Tensor]:
        return [torch.cat([scored(nodes.graph)[part][nodes.index] for nodes in group]) for part in (0, 1)]

    if model.schema or model.known.rows is not None:  # on the benchmarks, detectors stay as they were published
        labelled = (*development.train, *development.validation)
        scores, logits = pooled(labelled)
        model.calibration.allow_for_classes(scores, torch.cat([nodes.y for nodes in labelled]), logits.shape[1])
    model.calibration.fit(model.calibration.allowing(*pooled(development.calibration)))
