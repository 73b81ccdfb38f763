"""The interface of an adapter, and the one that does nothing."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from torch import Tensor

from graphood.adapt.change import Usual
from graphood.adapt.summary import Summary
from graphood.graph import Graph
from graphood.nn.backbones import Backbone
from graphood.nn.functional import frozen

# Runs a `Stepwise` module's rounds on a graph, on the run's device and with its logger.
Fit = Callable[[Any, Graph], None]


class Correction(NamedTuple):
    """x * scale + offset, by column."""

    action: str
    scale: Tensor
    offset: Tensor


# From the backbone's logits on a graph, and any correction of its columns, to the whole classifier's logits.
Mix = Callable[[Tensor, Correction | None], Tensor]


def alone(graph: Graph) -> Mix:
    return lambda logits, correction: logits


@dataclass(frozen=True, eq=False)
class Subject:
    """The model, as an adapter sees it."""

    backbone: Backbone
    summary: Summary
    usual: Usual | None = None
    mixer: Callable[[Graph], Mix] = alone

    def predict(self, graph: Graph) -> Tensor:
        with frozen(self.backbone):
            return self.mixer(graph)(self.backbone(graph), None)


@dataclass
class Adapted:
    """What an adapter made of one graph."""

    logits: Tensor
    action: str  # what was done, in a few words
    figures: dict[str, float] = field(default_factory=dict)  # for metrics.json
    densities: dict[str, Tensor] = field(default_factory=dict)  # values to draw as a density, by axis label
    spectra: dict[str, Tensor] = field(default_factory=dict)  # singular values to draw, by matrix
    stages: dict[str, Tensor] = field(default_factory=dict)  # the logits after each step, to measure its gain apart
    correction: Correction | None = None  # for the other members of a committee
    calibrated: bool = False  # whether the logits already have the model's temperature


class Adapter:
    """Adapts a frozen backbone to one unlabelled graph, and changes none of its arguments."""

    def check(self, backbone: Backbone) -> None:
        """Refuse, before any training, a backbone that lacks what the adapter needs."""

    def footprint(self, backbone: Backbone, graph: Graph) -> int:
        """About how many bytes adapting holds, beyond what predicting does."""
        return 0

    def adapt(self, backbone: Backbone, summary: Summary, graph: Graph, fit: Fit) -> Adapted:
        """`summary` describes the source graph. If this raises `Diverged`, the graph keeps its predictions."""
        raise NotImplementedError

    def adapt_model(self, model: Subject, graph: Graph, fit: Fit) -> Adapted:
        """What `adapt` makes of the backbone, mixed with a committee's other members. Override either one."""
        adapted, mix = self.adapt(model.backbone, model.summary, graph, fit), model.mixer(graph)
        adapted.logits = mix(adapted.logits.to(graph.device), adapted.correction)
        adapted.stages = {name: mix(logits, adapted.correction) for name, logits in adapted.stages.items()}
        return adapted


@dataclass
class Unadapted(Adapter):
    """The backbone's own predictions."""

    def adapt(self, backbone: Backbone, summary: Summary, graph: Graph, fit: Fit) -> Adapted:
        with frozen(backbone):
            return Adapted(backbone(graph), "nothing")
