"""Whether a graph as a whole has shifted, and which columns moved."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from graphood.adapt.summary import column_moments
from graphood.data.dataset import Nodes
from graphood.data.tables.columns import Date, Number
from graphood.graph import Graph
from graphood.metrics import accuracy, macro_f1
from graphood.run.model import Model, Scores

MANY = 0.3  # the share of nodes, beyond the false alarms, from which the flags alone show a shifted graph
LISTED, SHIFTED = 0.25, 1.0  # how far a column has moved, in deviations
MOST_LISTED = 20


def verdict(model: Model, graph: Graph, scores: Scores) -> dict[str, Any]:
    rate = model.calibration.false_alarm_rate
    new = ~model.knows(Nodes.unlabelled(graph))
    flags = scores.flagged[new] if new.sum() >= 100 else scores.flagged  # training nodes are flagged less often
    share, moved = flags.double().mean().item(), moved_columns(model, graph)
    causes = ["its nodes' signals have risen together"] if scores.shifted else []
    if share > rate + MANY + len(flags) ** -0.5:
        causes.append(f"{share:.0%} of its nodes are flagged")
    if far := [column["column"] for column in moved if column["whole"]]:
        causes.append(f"{', '.join(far[:3])}{' and others' * (len(far) > 3)} moved far")
    text = (
        f"shifted: {'; '.join(causes)}"
        if causes
        else f"not shifted: {share:.1%} of its nodes are flagged, and up to {rate:.1%} may be on a clean graph"
    )
    return {"shifted": bool(causes), "text": text, "flagged": share, "nodes": graph.num_nodes, "moved_columns": moved}


def overall(verdicts: dict[str, dict[str, Any]]) -> dict[str, Any]:
    """One graph's verdict, or one for several, which are then under `graphs`."""
    if len(verdicts) == 1:
        return next(iter(verdicts.values()))
    shifted = [name for name, one in verdicts.items() if one["shifted"]]
    text = f"shifted: {', '.join(shifted)} ({len(shifted)} of {len(verdicts)} graphs)" if shifted else "not shifted"
    return {"shifted": bool(shifted), "text": text, "graphs": verdicts}


def moved_columns(model: Model, graph: Graph) -> list[dict[str, Any]]:
    """How far a column's mean or spread has moved beyond chance, in training's deviations. Dates always move."""
    summary, size = model.summary, graph.num_nodes
    means, variances, _ = column_moments([graph])
    floor = 0.01 if model.schema else 0.1 * summary.column_variances.mean() + 1e-30  # a rare word is no evidence
    before, after = (summary.column_variances + floor).sqrt(), (variances + floor).sqrt()
    rise, widening = (means - summary.column_means) / before, (after / before).log()
    chance = 4 * (1 / size + 1 / summary.num_nodes) ** 0.5 if size >= 30 else torch.inf
    moved = rise.abs().maximum(widening.abs()) - chance
    # A few wild nodes widen a column as they move its mean, so they cannot make this large.
    whole = (rise.abs() * (before / after).clamp(max=1)).maximum(-widening) - chance >= SHIFTED
    owners = model.schema.encoding.owners if model.schema else None
    found: dict[str, dict[str, Any]] = {}
    for feature in moved.argsort(descending=True)[: int((moved >= LISTED).sum())].tolist():
        name = owners[feature].name if owners else f"feature {feature}"
        if len(found) < MOST_LISTED and not (owners and isinstance(owners[feature], Date)):
            how = _how(float(rise[feature]), float(widening[feature]))
            if owners and not isinstance(owners[feature], Number):
                how = "other values are common"
            elif owners and feature and owners[feature - 1] is owners[feature]:  # a number's second feature
                how = "more blanks" if rise[feature] > 0 else "fewer blanks"
            column = found.setdefault(
                name, {"column": name, "moved": float(moved[feature]), "how": how, "whole": False}
            )
            column["whole"] |= bool(whole[feature])
    return list(found.values())


def _how(rise: float, widening: float) -> str:
    if abs(rise) >= abs(widening):
        return "higher" if rise > 0 else "lower"
    return "more spread out" if widening > 0 else "less spread out"


def judged(scores: Scores, nodes: Nodes) -> Tensor:
    """3 x n, for the labelled ones of the nodes: the predicted class, the true one, and whether it is flagged."""
    known = nodes.labelled()
    return torch.stack([scores.logits.argmax(dim=1)[known.index], known.y, scores.flagged[known.index]]).int()


def quality(parts: Sequence[Tensor]) -> dict[str, dict[str, Any]] | None:
    """Accuracy and macro F1 over some results of `judged`, the flagged and the unflagged nodes apart."""
    if not sum(part.shape[1] for part in parts):
        return None
    predicted, y, flagged = torch.cat(list(parts), dim=1)

    def figures(which: Tensor) -> dict[str, Any]:
        measured = {f.__name__: f(predicted[which], y[which]) if which.any() else None for f in (accuracy, macro_f1)}
        return {"nodes": int(which.sum()), **measured}

    return {"all": figures(flagged >= 0), "unflagged": figures(flagged == 0), "flagged": figures(flagged == 1)}
