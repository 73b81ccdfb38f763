"""All that a model says of one graph: a row a node, and the verdict."""

import json
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from graphood.data.answers import Answers
from graphood.data.dataset import Nodes
from graphood.errors import GraphoodError
from graphood.graph import Graph
from graphood.model.frames import class_names, confidence, table_of
from graphood.model.known import in_development
from graphood.model.model import Model
from graphood.trust.judgement import Judgement
from graphood.trust.scores import Scores
from graphood.trust.verdict import moved_columns, shift_verdict, status_text


@dataclass(frozen=True, eq=False)
class Examination:
    """The labels of `nodes` are evidence for the accuracy. They change no row of the table."""

    model: Model
    nodes: Nodes
    scores: Scores
    coverage: float = 0.9
    answers: Answers | None = None

    @property
    def graph(self) -> Graph:
        return self.nodes.graph

    def table(self, probabilities: bool = False, **earlier: Any) -> pd.DataFrame:
        """The rows of `scores.csv`. The columns in `earlier` come before `risk`."""
        scores, judgement, names = self.scores, self._judgement, self.model.class_names
        sets = judgement.candidates if judgement else torch.ones_like(scores.logits, dtype=torch.bool)
        chances = zip(names, scores.logits.softmax(dim=1).T, strict=True) if probabilities else ()
        columns = {
            "prediction": class_names(names, scores.logits),
            "confidence": confidence(scores.logits),
            "score": scores.score.numpy(),
            "p_value": scores.p_value.numpy(),
            "flagged": scores.flagged.int().numpy(),
            "reason": scores.reason,
            **earlier,
            "risk": judgement.risk.numpy() if judgement else np.full(len(sets), np.nan, np.float32),
            "candidates": _listed(sets, self.answers.class_names if self.answers else names),
        }
        return table_of(self.graph, columns | {f"probability_{name}": column.numpy() for name, column in chances})

    @cached_property
    def verdict(self) -> dict[str, Any]:
        nothing = dict.fromkeys(("estimate", "low", "high", "source")) | {"answers": 0, "labels": 0}
        judged = self._judgement.verdict() if self._judgement else {"status": "unsure", "accuracy": nothing}
        return self._shift | judged | {"status_text": status_text(judged, self.model.why_no_risk)}

    def notes(self) -> list[str]:
        notes, used = list(self.answers.notes if self.answers else ()), self.verdict["accuracy"]["answers"]
        if self.answers and self._judgement and (others := len(self.answers.nodes) - used):
            notes.append(
                f"{others} answers are not of the nodes that ask= draws for this model and graph; they adapt the"
                " predictions, and do not narrow the interval"
            )
        if self.verdict.get("candidates_hold") is False:
            notes.append("the graph has changed, so without answers the candidates may miss more often than asked")
        return notes

    def ask(self, count: int) -> Tensor:
        if not self._judgement:
            raise GraphoodError(f"there is nothing to ask by: {self.model.why_no_risk}")
        return self._judgement.ask(count)

    @cached_property
    def _parts(self) -> Tensor:
        return self.model.known.part(Nodes.unlabelled(self.graph))

    @cached_property
    def _shift(self) -> dict[str, Any]:
        moved = moved_columns(self.graph, self.model.summary, self.model.schema)
        return shift_verdict(self.graph, self.scores, ~in_development(self._parts), self.model.calibration, moved)

    @cached_property
    def _judgement(self) -> Judgement | None:
        model = self.model
        if model.usual is None or model.risk is None:
            return None
        return Judgement(
            self.graph.to(model.device),
            self.scores,
            model.usual,
            model.risk,
            new=~model.taught(self._parts),
            shifted=bool(self._shift["shifted"]),
            coverage=self.coverage,
            labels=self.nodes.labelled(),
            answers=self.answers.nodes if self.answers else None,
        )


def _listed(sets: Tensor, names: list[str]) -> pd.Categorical:
    """Each row of the mask as a JSON list of classes."""
    packed = np.packbits(sets.numpy(), axis=1)
    packed = np.pad(packed, ((0, 0), (0, -packed.shape[1] % 8)))
    keys = packed.view(np.int64 if packed.shape[1] == 8 else f"V{packed.shape[1]}").ravel()
    _, first, codes = np.unique(keys, return_index=True, return_inverse=True)
    known = np.array(names[: sets.shape[1]], dtype=object)
    return pd.Categorical.from_codes(
        codes, [json.dumps([*known[row]], ensure_ascii=False) for row in sets.numpy()[first]]
    )
