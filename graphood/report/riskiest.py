"""The nodes that the page lists: the riskiest with their reasons, and training labels that look wrong."""

from collections import Counter
from typing import Any

import numpy as np
import pandas as pd
import torch

from graphood.data.split import NEW, lots
from graphood.model.examination import Examination
from graphood.model.frames import class_names

CLOSE = 0.6  # a second class with this share of the first's probability is worth naming


def riskiest(examined: Examination, table: pd.DataFrame, count: int) -> list[dict[str, Any]]:
    """Those of the highest risk, and a quarter as many of the flagged ones that score highest."""
    if answers := examined.request.answers:  # their classes are known
        table = table.drop(answers.nodes.index.numpy())
    unusual = table["score"][table["flagged"] == 1].nlargest(count // 4).index
    chosen = table.loc[table["risk"].fillna(-table["confidence"]).dropna().nlargest(count).index.union(unusual)]
    chosen = chosen.sort_values(["risk", "score"], ascending=False)
    names, scores, rows = examined.model.class_names, examined.scores, torch.tensor(chosen.index.to_numpy())
    around, predicted = examined.graph.edges.adjacency().take_rows(rows).to_scipy(), scores.predicted.numpy()
    chances, second = scores.logits[rows].softmax(dim=1), examined.judgement
    opinions = class_names(names, second.opinion.chances.cpu()[rows] if second else chances)
    listed = []
    for at, row in enumerate(chosen.to_dict("records")):
        counts = np.bincount(predicted[around.indices[around.indptr[at] : around.indptr[at + 1]]])
        neighbours = Counter({names[number]: int(counts[number]) for number in np.flatnonzero(counts)})
        own, reasons = row["prediction"], [row["reason"]] if row["flagged"] else []
        (first, other), (_, runner_up) = (part.tolist() for part in chances[at].topk(2))
        if opinions[at] != own and first == first:
            reasons.append(f"a second opinion says {opinions[at]}")
        elif other > CLOSE * first:
            reasons.append(f"{names[runner_up]} fits about as well")
        if not neighbours:
            reasons.append("it has no neighbours to go by")
        elif _like_joins_like(examined) and 2 * neighbours[own] < neighbours.total():
            reasons.append("most of its neighbours are of other classes")
        shown = ", ".join(f"{name} {count}" for name, count in neighbours.most_common(3))
        listed.append(row | {"reasons": reasons, "neighbours": shown + ", ..." * (len(neighbours) > 3)})
    return listed


def _like_joins_like(examined: Examination) -> bool:
    return bool(examined.model.usual and examined.model.usual.homophily > 0.3)


def doubtful_labels(examined: Examination) -> list[dict[str, Any]]:
    """Of those that training found, the nodes that this graph holds."""
    found, ids = examined.model.doubtful, examined.graph.node_ids
    if not found:
        return []
    known = np.flatnonzero(examined.parts != NEW)
    rows = pd.Index(lots(ids[known], 0).numpy()).get_indexer([one["lot"] for one in found])
    return [one | {"node": ids[known[row]]} for one, row in zip(found, rows, strict=True) if row >= 0]
