"""Whether a graph as a whole has shifted, which columns moved, and how the verdict reads."""

from typing import Any

import torch
from torch import Tensor

from graphood.adapt.summary import Summary, column_moments
from graphood.data.tables.qualities import Text
from graphood.data.tables.quantities import Age, Date, Number
from graphood.data.tables.schema import Schema
from graphood.data.tables.table import listed
from graphood.detect.threshold import Calibration
from graphood.graph import Graph
from graphood.trust.scores import Scores

MANY = 0.3  # the share of nodes, beyond the false alarms, from which the flags alone show a shifted graph
LISTED, SHIFTED = 0.25, 1.0  # how far a column has moved, in deviations
MOST_LISTED = 20
NO_ACCURACY = dict.fromkeys(("estimate", "low", "high", "source")) | {"answers": 0, "labels": 0}
ACTIONS = ("none", "label", "adapt", "retrain", "mend_export")  # the most pressing last


def shift_verdict(
    graph: Graph, scores: Scores, new: Tensor, calibration: Calibration, moved: list[dict[str, Any]]
) -> dict[str, Any]:
    """`new` is a mask of the nodes that the model was not fitted on."""
    rate = calibration.false_alarm_rate
    flags = scores.flagged[new] if new.sum() >= 100 else scores.flagged  # training nodes are flagged less often
    share = scores.flagged.double().mean().item()
    causes = ["most of its nodes are unusual in the same way"] if scores.shifted else []
    if (of_new := flags.double().mean().item()) > rate + MANY + len(flags) ** -0.5:
        among = "" if abs(of_new - share) < 0.01 else f", and {of_new:.0%} of those that the model was not fitted on"
        causes.append(f"{share:.0%} of its nodes are flagged{among}")
    causes += [f"{finding.column} {finding.how}" for finding in graph.findings if finding.whole]
    found = {finding.column for finding in graph.findings}
    if far := [column["column"] for column in moved if column["whole"] and column["column"] not in found]:
        causes.append(f"{listed(far, 3)} moved far")
    shifted: bool | None = bool(causes)
    if causes:
        text = f"shifted: {'; '.join(causes)}"
    elif calibration.can_flag:
        text = f"not shifted: {share:.1%} of its nodes are flagged, and up to {rate:.1%} may be on a clean graph"
    else:
        odd = 0 if graph.unseen is None else int((graph.unseen != "").sum())
        holding = f"; {odd} nodes hold a value unlike any in training" if odd else ""
        shifted, text = None, f"cannot tell: the model has too few labels to flag any node{holding}"
    return {"shifted": shifted, "text": text, "flagged": share, "nodes": graph.num_nodes, "moved_columns": moved}


def status_text(judged: dict[str, Any], why_not: str) -> str:
    figures = judged["accuracy"]
    if figures["estimate"] is None:
        return f"unsure: {why_not}"
    counts = [f"{figures[name]:,} {name}" for name in ("answers", "labels") if figures[name]]
    return (
        "{0}: accuracy is about {estimate:.0%} ({low:.0%} to {high:.0%}){1}, and was {source:.0%} in training"
    ).format(judged["status"], f" by {' and '.join(counts)}" if counts else "", **figures)


def no_verdict(why: str, scores: Scores, only: Tensor | None) -> dict[str, Any]:
    flags = scores.flagged if only is None else scores.flagged[only]
    verdict: dict[str, Any] = {"shifted": None, "text": f"cannot tell: {why}", "flagged": flags.double().mean().item()}
    verdict |= {"nodes": len(flags), "moved_columns": [], "status": "unsure", "status_text": f"unsure: {why}"}
    return verdict | {
        "accuracy": NO_ACCURACY.copy(),
        "class_shares": {},
        "checks": [],
        "action": "none",
        "action_text": f"No verdict: {why}",
    }


def overall(verdicts: dict[str, dict[str, Any]]) -> dict[str, Any]:
    """One graph's verdict, or the worst of several, which are then under `graphs`."""
    if len(verdicts) == 1:
        return next(iter(verdicts.values()))

    def named(word: str, names: list[str]) -> str:
        return f"{word}: {', '.join(names)} ({len(names)} of {len(verdicts)} graphs)"

    shift: dict[str, Any] = {"shifted": False, "text": "not shifted"}
    if shifted := [name for name, one in verdicts.items() if one["shifted"]]:
        shift = {"shifted": True, "text": named("shifted", shifted)}
    elif any(one["shifted"] is None for one in verdicts.values()):
        shift = {"shifted": None, "text": "cannot tell: the model has too few labels to flag any node"}
    status = max((one["status"] for one in verdicts.values()), key=("holds", "unsure", "degraded").index)
    text = named(status, [name for name, one in verdicts.items() if one["status"] == status])
    name, worst = max(verdicts.items(), key=lambda one: ACTIONS.index(one[1]["action"]))
    action = {
        "action": worst["action"],
        "action_text": worst["action_text"] + f" (on {name})" * (worst["action"] != "none"),
    }
    return shift | {"status": status, "status_text": text, **action, "graphs": verdicts}


def moved_columns(graph: Graph, summary: Summary, schema: Schema | None) -> list[dict[str, Any]]:
    """How far a column's mean or spread has moved beyond chance, in training's deviations."""
    size = graph.num_nodes
    means, variances, _ = column_moments([graph])
    floor = 0.01 if schema else 0.1 * summary.column_variances.mean() + 1e-30  # a rare word is no evidence
    before, after = (summary.column_variances + floor).sqrt(), (variances + floor).sqrt()
    rise, widening = (means - summary.column_means) / before, (after / before).log()
    chance = 4 * (1 / size + 1 / summary.num_nodes) ** 0.5 if size >= 30 else torch.inf
    moved = rise.abs().maximum(widening.abs()) - chance
    # A few wild nodes widen a column as they move its mean, so they cannot make this large.
    whole = (rise.abs() * (before / after).clamp(max=1)).maximum(-widening) - chance >= SHIFTED
    owners = schema.encoding.owners if schema else None
    found = {finding.column: finding._asdict() for finding in graph.findings}
    telling = summary.class_directions.abs().amax(dim=1) / before >= LISTED
    for feature in moved.argsort(descending=True)[: int((moved >= LISTED).sum())].tolist():
        owner = owners[feature] if owners else None
        name, first = (
            owner.name if owner else f"feature {feature}",
            not owners or not feature or owners[feature - 1] is not owner,
        )
        # Time passing moves days in the calendar, and ages too. That matters if the classes go by them.
        passing = first and (isinstance(owner, Date) or (isinstance(owner, Age) and not telling[feature]))
        if len(found) >= MOST_LISTED or passing or any(name == finding.column for finding in graph.findings):
            continue
        if owner and not isinstance(owner, Number | Age | Date):
            how = f"other {'words' if isinstance(owner, Text) else 'values'} are common"
        elif first:
            how = _how(float(rise[feature]), float(widening[feature]), dated=isinstance(owner, Age))
        else:
            how = "more blanks" if rise[feature] > 0 else "fewer blanks"
        column = found.setdefault(name, {"column": name, "moved": float(moved[feature]), "how": how, "whole": False})
        column["whole"] |= bool(whole[feature])
    return list(found.values())


def _how(rise: float, widening: float, dated: bool) -> str:
    if abs(rise) >= abs(widening):
        return (("lower", "higher"), ("more recent", "longer ago"))[dated][rise > 0]
    return "more spread out" if widening > 0 else "less spread out"
