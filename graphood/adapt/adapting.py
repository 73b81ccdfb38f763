"""Running an adapter on graphs, and measuring what it gained. Labels stay on this side."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from statistics import fmean
from typing import Any

import torch
from torch import Tensor

from graphood.adapt.adapter import Adapted, Adapter, Subject
from graphood.adapt.answered import learn
from graphood.data.dataset import Nodes
from graphood.data.pooling import pooled_metric
from graphood.data.scenario import stream
from graphood.errors import Diverged
from graphood.fit.fitter import Fitter
from graphood.graph import Graph
from graphood.graph.budget import make_room
from graphood.metrics import central_moments, cmd, require_finite
from graphood.nn.backbones import Backbone, Forward
from graphood.nn.functional import frozen

Row = dict[str, Any]


@dataclass
class Outcome:
    """Of adapting to one graph."""

    before: Tensor  # logits
    after: Adapted
    seconds: float
    failure: str | None = None


@dataclass
class Adapting:
    """Runs one adapter on graph after graph. The backbone is on the `fitter`'s device."""

    model: Subject
    adapter: Adapter
    fitter: Fitter
    seed: int

    def __call__(self, graph: Graph, answers: Nodes | None = None) -> Outcome:
        model, here = replace(self.model, mixer=cache(self.model.mixer)), graph.to(self.fitter.device)
        check_memory(self.adapter, model.backbone, graph, self.fitter)
        before, shift = _unadapted(model, here)
        started = time.perf_counter()
        # Each graph has its own random numbers, so the order of the targets changes nothing.
        torch.manual_seed(int(stream(self.seed, f"adapt {graph.name}").integers(2**63)))
        try:
            after, failure = self.adapter.adapt_model(model, here, self.fitter.alone().fit), None
            after.logits = require_finite(after.logits, "the adapted logits").cpu()
        except Diverged as error:
            after, failure = Adapted(before, "diverged"), error.cause
        after.figures |= shift
        if answers is not None:
            own = model.usual.chances(before) if model.usual else before.softmax(dim=1)
            adapted = (
                after.logits.softmax(dim=1)
                if after.calibrated or not model.usual
                else model.usual.chances(after.logits)
            )
            taught = learn(own.to(here.device), adapted.to(here.device), answers.to(here.device), model.usual)
            done = [] if after.action.startswith("nothing") else [after.action]
            after.action = "; ".join([*done, f"learned from {len(answers)} answers"])
            after.logits = taught.chances.clamp(min=1e-9).log().cpu()
        if graph.given is not None:
            before, after.action = graph.given, f"mixed with our own opinion; then {after.action}"
        return Outcome(before, after, time.perf_counter() - started, failure)


def _unadapted(model: Subject, graph: Graph) -> tuple[Tensor, dict[str, float]]:
    """The logits, and how far the latents lie from the source's."""
    forward, source = Forward(model.backbone, graph), model.summary.moments
    with frozen(forward.backbone):
        distance = torch.tensor(torch.nan) if source is None else cmd(central_moments(forward.hidden).cpu(), source)
        logits = model.mixer(graph)(require_finite(forward.logits, f"the logits on {graph.name}"), None).cpu()
    return logits, {"cmd": distance.item()} if distance.isfinite() else {}


def check_memory(adapter: Adapter, backbone: Backbone, graph: Graph, fitter: Fitter) -> None:
    work = f"{type(adapter).__name__} on {graph.name}"
    make_room(adapter.footprint(backbone, graph), work, "use adapter=align or adapter=goat", fitter.device)


def summarised(rows: Mapping[str, Row], metric: str) -> dict[str, Any]:
    scored = [row for row in rows.values() if row["before"] is not None]
    keys = ["before", "after", "gain", *(key for key in (scored[0] if scored else ()) if key.startswith("gain_"))]
    mean = {key: fmean(row.get(key, 0) for row in scored) if scored else None for key in keys}
    return {"metric": metric, "targets": dict(rows), "mean": mean}


def measured(group: Sequence[Nodes], outcomes: Sequence[Outcome], metric: str) -> Row:
    """Of a target's graphs, with their predictions pooled."""
    before = pooled_metric(metric, zip((outcome.before for outcome in outcomes), group, strict=True))
    after = pooled_metric(metric, zip((outcome.after.logits for outcome in outcomes), group, strict=True))
    y = torch.cat([nodes.labelled().y for nodes in group])
    figures = [outcome.after.figures for outcome in outcomes]
    names = dict.fromkeys(name for one in figures for name in one)
    return {
        "before": before,
        "after": after,
        "gain": None if before is None or after is None else after - before,
        **_stage_gains(group, outcomes, metric, before),
        "majority": y.bincount().max().item() / len(y) if len(y) else None,
        "seconds": sum(outcome.seconds for outcome in outcomes),
        "action": "; ".join(dict.fromkeys(outcome.after.action for outcome in outcomes)),
        "diverged": any(outcome.failure for outcome in outcomes),
        **{name: fmean(one[name] for one in figures if name in one) for name in names},
    }


def _stage_gains(group: Sequence[Nodes], outcomes: Sequence[Outcome], metric: str, before: Any) -> dict[str, float]:
    gains = {}
    for name in outcomes[0].after.stages if before is not None else ():
        logits = (outcome.after.stages.get(name, outcome.before).cpu() for outcome in outcomes)
        reached = pooled_metric(metric, zip(logits, group, strict=True))
        gains[f"gain_{name}"], before = reached - before, reached
    return gains
