"""The table of results that a run prints."""

from dataclasses import dataclass
from typing import Any

METRIC_NAMES = {"accuracy": "Accuracy", "roc_auc": "ROC-AUC", "macro_f1": "Macro F1"}


@dataclass
class Table:
    """The first column holds names, and the others numbers or text."""

    title: str
    columns: list[str]
    rows: list[list[Any]]
    footer: str

    def __str__(self) -> str:
        cells = [self.columns, *([_cell(value) for value in row] for row in self.rows)]
        widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
        lines = ["  ".join([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])]).rstrip() for row in cells]
        return "\n".join([self.title, "", *lines, "", self.footer])


def _cell(value: Any) -> str:
    return "-" if value is None else f"{value:.2f}" if isinstance(value, float) else str(value)


def _percent(fraction: float | None) -> float | None:
    return None if fraction is None else 100 * fraction


def _with_mean(metrics: dict[str, Any]) -> list[tuple[str, dict[str, Any]]]:
    rows = list(metrics["targets"].items())
    return [*rows, ("mean", metrics["mean"])] if len(rows) > 1 else rows


def detection_table(title: str, metrics: dict[str, Any]) -> Table:
    columns = ["Target", "AUROC", "AUPR", "FPR95", METRIC_NAMES[metrics["id_metric"]], "Flagged", "False alarms"]
    rows = []
    for name, row in _with_mean(metrics):
        values = (row["auroc"], row["aupr"], row["fpr95"], metrics["id_score"], row["flagged"], row["false_alarms"])
        rows.append([name, *map(_percent, values)])
    seconds = metrics["seconds"]
    footer = (
        f"In percent. Validation AUROC {100 * metrics['validation']['mean']['auroc']:.2f}."
        f" Fitted in {seconds['fit']:.2f} s and scored in {seconds['score']:.2f} s."
    )
    return Table(title, columns, rows, footer)


def adaptation_table(title: str, metrics: dict[str, Any]) -> Table:
    keys = list(metrics["mean"])  # before, after, the gain, and that of each of the adapter's steps
    rows = [
        [name, *(_percent(row.get(key)) for key in keys), row.get("seconds"), row.get("action")]
        for name, row in _with_mean(metrics)
    ]
    footer = (
        f"{METRIC_NAMES[metrics['metric']]} in percent."
        f" Validation gain {100 * metrics['validation']['mean']['gain']:+.2f}."
        f" Fitted in {metrics['seconds']['fit']:.2f} s."
    )
    headings = (key.removeprefix("gain_").capitalize() for key in keys)
    return Table(title, ["Target", *headings, "Seconds", "Action"], rows, footer)
