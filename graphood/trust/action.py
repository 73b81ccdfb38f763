"""The one thing to do about an export."""

from collections.abc import Sequence

from graphood.trust.checks import Check
from graphood.trust.judgement import Judgement


def decide(status: str, checks: Sequence[Check], same_graph: bool, judgement: Judgement | None) -> tuple[str, str]:
    """The action, and a sentence. `same_graph` is whether the export holds training's nodes, and should be like it."""
    broken = [one for one in checks if not one.passed and one.name != "class shares" and (same_graph or one.gross)]
    if broken:
        more = f" ({len(broken) - 1} more checks failed)" if len(broken) > 2 else ""
        first = min(broken, key=lambda one: not one.gross)
        return "mend_export", f"Mend the export, or retrain if the change is meant: {first.text}{more}"
    if judgement is None:
        return "retrain", "Retrain the model, with more labels if it had few: as it is, it cannot tell its accuracy"
    if status == "holds":
        return "none", "Nothing to do: the model still works on this export"
    if status == "degraded" and judgement.adapting_will_do:
        return "adapt", "Accuracy has fallen, so use the adapted predictions, which adapter=auto adds"
    if status == "degraded" and judgement.is_measured:
        return "retrain", "Accuracy has fallen, so retrain with the new labels, and name this folder in previous="
    if judgement.all_are_labelled:
        return "retrain", "Retrain with the new labels: training had too few to tell whether this accuracy is a fall"
    if judgement.is_measured:
        return "label", "Label more nodes, to settle whether accuracy has fallen: score with a larger ask="
    why = "Accuracy has probably fallen" if status == "degraded" else "Accuracy may have fallen"
    return "label", f"{why}, so label 50 nodes to measure it and to adapt: score with ask=50"
