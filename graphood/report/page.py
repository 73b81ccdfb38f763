"""`report.html`: one page that needs no other file and no network."""

from base64 import b64encode
from collections.abc import Sequence
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import torch

from graphood.data.dataset import UNKNOWN
from graphood.model.examination import Examination
from graphood.report.causes import causes
from graphood.report.formats import template
from graphood.report.riskiest import doubtful_labels, riskiest
from graphood.report.text import TextTable, cell

LISTED, FEW = 200, 24  # nodes of an export, and of a benchmark's graph
MOST_CLASSES = 12


@dataclass
class Section:
    """What the page says of one graph."""

    name: str
    verdict: dict[str, Any]
    flagged: int
    causes: list[dict[str, Any]]
    shares: list[tuple[str, float, float]]  # of the classes that moved most: in training, and now
    confusion: pd.DataFrame | None
    riskiest: list[dict[str, Any]]
    doubtful: list[dict[str, Any]]

    @classmethod
    def of(cls, examined: Examination, table: pd.DataFrame, listed: int = LISTED) -> Section:
        """`table` is as in scores.csv."""
        now, before = examined.verdict["class_shares"], (examined.model.measured or {}).get("class_shares", {})
        shares = sorted(((name, before[name], now[name]) for name in before if now), key=lambda one: -max(one[1:]))
        return cls(
            examined.graph.name,
            examined.verdict,
            int(table["flagged"].sum()),
            causes(examined),
            shares[:MOST_CLASSES],
            _confusion(examined),
            riskiest(examined, table, listed),
            doubtful_labels(examined),
        )


def _confusion(examined: Examination) -> pd.DataFrame | None:
    """True classes by predicted ones, over the answers and the labels that the model did not see."""
    names, answers, scores = examined.model.class_names, examined.request.answers, examined.scores
    nodes = examined.nodes.labelled()
    nodes = nodes[~examined.model.taught(examined.parts[nodes.index])]
    truth = torch.full_like(scores.predicted, UNKNOWN).index_copy_(0, nodes.index, nodes.y.clamp(max=len(names)))
    true_names = pd.Index([*names, "(new)", *(answers.class_names[len(names) :] if answers else ())])
    if answers:
        truth[answers.nodes.index] = answers.nodes.y + (answers.nodes.y >= len(names))
    if not (counted := (truth != UNKNOWN) & scores.covered).any():
        return None
    pairs, sizes = (truth[counted] * len(names) + scores.predicted[counted]).unique(return_counts=True)
    rows, said = np.divmod(pairs.numpy(), len(names))
    counts = pd.crosstab(true_names[rows], pd.Index(names)[said], sizes.numpy(), aggfunc="sum").fillna(0).astype(int)
    order = counts.sum(axis=1).nlargest(MOST_CLASSES).index
    columns = order.intersection(names, sort=False).union(counts.sum().nlargest(MOST_CLASSES).index, sort=False)
    return counts.reindex(index=order, columns=columns, fill_value=0)


def render(
    title: str, verdict: dict[str, Any], tables: Sequence[TextTable], notes: Sequence[str], sections: Sequence[Section]
) -> str:
    """Only the page's own script may run, by its hash."""
    script = Path(__file__).with_name("page.js").read_text()
    facts = {"script": script, "script_hash": b64encode(sha256(script.encode()).digest()).decode(), "cell": cell}
    return template("page.html").render(
        title=title, verdict=verdict, tables=tables, notes=notes, sections=sections, **facts
    )
