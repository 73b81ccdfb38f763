"""All that a model says of one graph: a row a node, and the verdict."""

import json
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from graphood.data.answers import Answers
from graphood.data.dataset import Nodes
from graphood.data.split import NEW
from graphood.errors import GraphoodError
from graphood.graph import Graph
from graphood.model.frames import class_names, confidence, table_of
from graphood.model.known import in_development
from graphood.model.model import Model
from graphood.trust.action import decide
from graphood.trust.checks import Check, Limits, column_checks, graph_checks, share_check
from graphood.trust.judgement import Judgement
from graphood.trust.quality import judged
from graphood.trust.scores import Scores
from graphood.trust.verdict import NO_ACCURACY, moved_columns, no_verdict, shift_verdict, status_text

SMALLEST = 30  # nodes; a smaller graph gets no verdict
WIDESPREAD = 0.15  # with so many more flags than false alarms, they reach the neighbours of faulty nodes too


@dataclass(frozen=True, eq=False)
class Request:
    """What the user asks for. Without `limits` the graph is not checked as an export."""

    coverage: float = 0.9
    probabilities: bool = False
    limits: Limits | None = None
    answers: Answers | None = None
    only: Tensor | None = None  # the nodes to score


@dataclass(frozen=True, eq=False)
class Examination:
    """The labels of `nodes` are evidence for the accuracy. They change no row of the table."""

    model: Model
    nodes: Nodes
    scores: Scores
    request: Request = Request()

    @classmethod
    def of(cls, model: Model, nodes: Nodes, request: Request) -> Self:
        if request.only is not None and request.answers:
            raise GraphoodError("answers= judges a whole graph, so it cannot go with only=")
        return cls(model, nodes, model.score(nodes.graph, whole=not _is_part(model, nodes.graph, request)), request)

    @property
    def graph(self) -> Graph:
        return self.nodes.graph

    def table(self, **earlier: Any) -> pd.DataFrame:
        """The rows of `scores.csv`. The columns in `earlier` come before `risk`."""
        scores, judgement, names, answers = self.scores, self.judgement, self.model.class_names, self.request.answers
        sets = judgement.candidates if judgement else torch.ones_like(scores.logits, dtype=torch.bool)
        chances = zip(names, scores.logits.softmax(dim=1).T, strict=True) if self.request.probabilities else ()
        columns = {
            "prediction": class_names(names, scores.logits),
            "confidence": confidence(scores.logits),
            "score": scores.score.numpy(),
            "p_value": scores.p_value.numpy(),
            "flagged": scores.flagged.int().numpy(),
            "reason": scores.reason,
            **earlier,
            "risk": judgement.risk.numpy() if judgement else np.full(len(sets), np.nan, np.float32),
            "candidates": _listed(sets, answers.class_names if answers else names),
        }
        table = table_of(self.graph, columns | {f"probability_{name}": column.numpy() for name, column in chances})
        return table if self.request.only is None else table.iloc[self.request.only.numpy()]

    @cached_property
    def verdict(self) -> dict[str, Any]:
        if why := self._why_no_verdict:
            return no_verdict(why, self.scores, self.request.only)
        figures = self.judgement.verdict() if self.judgement else {"status": "unsure", "accuracy": NO_ACCURACY.copy()}
        same_graph = (self.parts != NEW).sum() >= 0.1 * sum(map(len, self.model.known.parts.values()))
        usual = (self.model.measured or {}).get("class_shares", {})
        action, sentence = decide(str(figures["status"]), self.checks, bool(same_graph), self.judgement)
        return (
            self._shift
            | figures
            | {
                "status_text": status_text(figures, self.model.why_no_risk),
                "class_shares": self.class_shares,
                "classes_moved": sum(abs(share - self.class_shares[name]) for name, share in usual.items()) / 2,
                "failed_checks": sum(not check.passed for check in self.checks),
                "checks": [check.plain() for check in self.checks],
                "action": action,
                "action_text": sentence,
            }
        )

    @property
    def judged(self) -> Tensor:
        only = self.request.only
        return judged(self.scores, self.nodes if only is None else self.nodes[torch.isin(self.nodes.index, only)])

    @cached_property
    def class_shares(self) -> dict[str, float]:
        counts = self.scores.predicted[self.scores.covered].bincount(minlength=len(self.model.class_names))
        return dict(zip(self.model.class_names, (counts / counts.sum()).tolist(), strict=True))

    @cached_property
    def checks(self) -> list[Check]:
        model, limits = self.model, self.request.limits
        if not limits or not model.profile or not model.measured or self._why_no_verdict:
            return []
        size = min(self.graph.num_nodes, model.profile.nodes)
        shares = share_check(self.class_shares, model.measured["class_shares"], size, limits)
        columns = column_checks(self.graph, model.schema, model.profile, limits) if model.schema else []
        return [*graph_checks(self.graph, model.profile, limits), shares, *columns]

    def notes(self) -> list[str]:
        answers, used = self.request.answers, self.verdict["accuracy"]["answers"]
        notes = list(answers.notes if answers else ())
        if answers and self.judgement and (others := len(answers.nodes) - used):
            notes.append(
                f"{others} answers are not of the nodes that ask= draws for this model and graph; they adapt the"
                " predictions, and do not narrow the interval"
            )
        if self.verdict.get("candidates_hold") is False:
            notes.append("the graph has changed, so without answers the candidates may miss more often than asked")
        if self.graph.num_nodes < SMALLEST <= self.model.summary.num_nodes and self.request.only is None:
            notes.append(
                "so few nodes lack their neighbours, and may be flagged for that alone; give the whole graph, and"
                " name them in only="
            )
        elif self.verdict["flagged"] > self.model.calibration.false_alarm_rate + WIDESPREAD:
            notes.append(
                "so many nodes are flagged that the graph as a whole is affected, and sound nodes are flagged too;"
                " go by the order of their scores"
            )
        if not self._why_no_verdict and self.judgement and self.judgement.ignores_labels:
            notes.append(
                "the nodes with new labels are unlike the others, so those labels are left out of the estimate"
            )
        if missing := int((~self.scores.covered).sum()):
            notes.append(f"{missing:,} nodes have no prediction, and so no risk")
        return notes

    def ask(self, count: int) -> Tensor:
        if not self.judgement or self.request.only is not None:
            raise GraphoodError(f"there is nothing to ask by: {self._why_no_verdict or self.model.why_no_risk}")
        return self.judgement.ask(count)

    @cached_property
    def parts(self) -> Tensor:
        return self.model.known.part(Nodes.unlabelled(self.graph))

    @cached_property
    def judgement(self) -> Judgement | None:
        model, whole = self.model, not _is_part(self.model, self.graph, self.request)
        if model.usual is None or model.risk is None:
            return None
        return Judgement(
            self.graph.to(model.device),
            self.scores,
            model.usual,
            model.risk,
            new=~model.taught(self.parts) & self.scores.covered,
            shifted=bool(self._shift["shifted"]) if whole else None,
            coverage=self.request.coverage,
            labels=self.nodes.labelled(),
            answers=self.request.answers.nodes if self.request.answers else None,
        )

    @property
    def _why_no_verdict(self) -> str:
        if self.request.only is not None:
            return "only some nodes were scored, and a verdict needs the whole graph"
        return f"the graph is too small for a verdict, which needs {SMALLEST} nodes" * (self.graph.num_nodes < SMALLEST)

    @cached_property
    def _shift(self) -> dict[str, Any]:
        moved = moved_columns(self.graph, self.model.summary, self.model.schema)
        return shift_verdict(self.graph, self.scores, ~in_development(self.parts), self.model.calibration, moved)


def _is_part(model: Model, graph: Graph, request: Request) -> bool:
    """Then what it shows as a whole must not bear on its nodes."""
    return graph.num_nodes < (SMALLEST if request.only is None else 0.8 * model.summary.num_nodes)


def _listed(sets: Tensor, names: list[str]) -> pd.Categorical:
    """Each row of the mask as a JSON list of classes."""
    packed = np.packbits(sets.numpy(), axis=1)
    packed = np.pad(packed, ((0, 0), (0, -packed.shape[1] % 8)))
    keys = packed.view(np.int64 if packed.shape[1] == 8 else f"V{packed.shape[1]}").ravel()
    _, first, codes = np.unique(keys, return_index=True, return_inverse=True)
    known = np.array(names[: sets.shape[1]], dtype=object)
    lists = [json.dumps([*known[row]], ensure_ascii=False) for row in sets.numpy()[first]]
    return pd.Categorical.from_codes(codes, lists)
