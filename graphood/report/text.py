"""The tables that a run prints."""

from dataclasses import dataclass
from itertools import groupby
from typing import Any

from graphood.data.tables.schema import Schema
from graphood.report.formats import aligned

METRIC_NAMES = {"accuracy": "Accuracy", "roc_auc": "ROC-AUC", "macro_f1": "Macro F1"}


@dataclass
class TextTable:
    """The first column holds names, and the others numbers or text."""

    title: str
    columns: list[str]
    rows: list[list[Any]]
    footer: str

    @property
    def numeric(self) -> list[bool]:
        return [not any(isinstance(value, str) for value in column) for column in zip(*self.rows, strict=True)]

    def __str__(self) -> str:
        cells = [self.columns, *([cell(value) for value in row] for row in self.rows)]
        return "\n".join([self.title, *aligned(cells, self.numeric), self.footer]).rstrip()


def cell(value: Any) -> str:
    return "-" if value is None else f"{value:.2f}" if isinstance(value, float) else str(value)


def _percent(fraction: float | None) -> float | None:
    return None if fraction is None else 100 * fraction


def _with_mean(metrics: dict[str, Any]) -> list[tuple[str, dict[str, Any]]]:
    rows = list(metrics["targets"].items())
    return [*rows, ("mean", metrics["mean"])] if len(rows) > 1 else rows


def detection_table(metrics: dict[str, Any]) -> TextTable:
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
    return TextTable("Detection", columns, rows, footer)


def adaptation_table(metrics: dict[str, Any]) -> TextTable:
    keys = list(metrics["mean"])  # before, after, the gain, and that of each of the adapter's steps
    rows = [
        [name, *(_percent(row.get(key)) for key in keys), row.get("seconds"), row.get("action")]
        for name, row in _with_mean(metrics)
    ]
    footer, gain = f"{METRIC_NAMES[metrics['metric']]} in percent.", metrics["validation"]["mean"]["gain"]
    if gain is not None:
        footer += f" Validation gain {100 * gain:+.2f}. Fitted in {metrics['seconds']['fit']:.2f} s."
    headings = (key.removeprefix("gain_").capitalize() for key in keys)
    return TextTable("Adaptation", ["Target", *headings, "Seconds", "Action"], rows, footer)


def planted_table(planted: dict[str, dict[str, float]]) -> TextTable:
    keys = ("auroc", "flagged", "false_alarms")
    rows = [[name, *(_percent(row[key]) for key in keys)] for name, row in planted.items()]
    footer = "In percent. Each fault was planted in 5% of the nodes of a copy. An AUROC of 50 is chance."
    return TextTable("Planted faults", ["Fault", "AUROC", "Flagged", "False alarms"], rows, footer)


def quality_table(quality: dict[str, dict[str, Any]]) -> TextTable:
    rows = [[name, row["nodes"], _percent(row["accuracy"]), _percent(row["macro_f1"])] for name, row in quality.items()]
    footer = "In percent, on labelled nodes that the model was not fitted on."
    return TextTable("Predictions", ["Nodes", "Count", "Accuracy", "Macro F1"], rows, footer)


def classifier_tables(measured: dict[str, Any]) -> list[TextTable]:
    def rows(named: dict[str, dict[str, Any]], *keys: str) -> list[list[Any]]:
        return [[name, row["nodes"], *(_percent(row.get(key)) for key in keys)] for name, row in named.items()]

    members = rows(measured["members"], "accuracy", "low", "high", "macro_f1", "weight")
    classes = rows(measured["classes"], "recall", "low", "high", "precision")
    footer = "In percent, by predictions that did not see their label. From and To are a 90% interval."
    return [
        TextTable("Classifier", ["Model", "Labels", "Accuracy", "From", "To", "Macro F1", "Weight"], members, footer),
        TextTable("Classes", ["Class", "Labels", "Recall", "From", "To", "Precision"], classes, ""),
    ]


def column_table(schema: Schema) -> TextTable:
    """In a wide table, a run of columns of one kind takes one row."""
    rows, columns = (
        [[schema.id, "id"], [schema.label, f"label, {len(schema.class_names)} classes"]],
        schema.encoding.columns,
    )
    for kind, group in groupby(columns, key=str):
        names = [column.name for column in group]
        joined = len(columns) > 40 and len(names) > 3
        rows += [[f"{names[0]} to {names[-1]} ({len(names)})", kind]] if joined else [[name, kind] for name in names]
    return TextTable("Columns", ["Column", "Read as"], rows, "")
