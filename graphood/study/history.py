"""`graphood history`: a row for each run folder, and the trends. It reads only their `metrics.json`."""

import json
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import pandas as pd

from graphood.errors import GraphoodError, reading
from graphood.files import write_text
from graphood.report.formats import inert, template

MOST_CLASSES = 8  # in the chart
PLOT = (44, 500, 8, 128)  # left, right, top and bottom, in a chart's units


def write_history(folder: Path) -> str:
    """Returns what to print."""
    rows = [row for path in sorted(folder.rglob("metrics.json")) if (row := _row(path, folder))]
    if not rows:
        raise GraphoodError(f"{folder} holds no finished run with a verdict")
    table = pd.DataFrame(rows).sort_values(["finished", "run"], ignore_index=True)
    table = table.astype(dict.fromkeys(("nodes", "answers", "failed_checks"), "Int64"))
    safe = table.astype(object).map(lambda cell: inert(cell) if isinstance(cell, str) else cell)
    write_text(folder / "history.csv", safe.to_csv(index=False))
    shares = table.filter(regex="^share_")
    charts = [
        _chart("Accuracy", table, {"estimate": "estimate", "measured_accuracy": "measured", "source": "in training"}),
        _chart("Unusual nodes", table, {"flagged": "flagged"}),
        _chart("Predicted classes", table, {key: key[6:] for key in shares.mean().nlargest(MOST_CLASSES).index}),
        _chart("Checks that failed", table, {"failed_checks": "failed"}, percent=False),
    ]
    runs = table.astype(object).where(table.notna(), None).to_dict("records")
    page = template("history.html").render(title=f"History of {folder.resolve().name}", runs=runs, charts=charts)
    write_text(folder / "history.html", page)
    lines = table[["run", "status", "estimate", "measured_accuracy", "flagged", "failed_checks", "action"]]
    shown = lines.astype({"failed_checks": "string"}).fillna({"failed_checks": "-"})
    text = shown.to_string(index=False, na_rep="-", float_format="{:.1%}".format)
    return f"{text}\n\nThe trends are in {folder / 'history.html'}"


def _row(path: Path, folder: Path) -> dict[str, Any] | None:
    """An earlier release's run lacks some of the figures."""
    with reading(path):
        metrics = json.loads(path.read_bytes())
        if not isinstance(metrics, dict) or not (verdict := metrics.get("verdict")):
            return None
        written = datetime.fromtimestamp(path.stat().st_mtime, UTC).isoformat()
        accuracy, failed = verdict.get("accuracy", {}), [one for one in verdict.get("checks", ()) if not one["passed"]]
        return {
            "run": str(path.parent.relative_to(folder)),
            "finished": metrics.get("finished", written),
            **{name: verdict.get(name) for name in ("nodes", "action", "status", "shifted", "flagged")},
            **{name: accuracy.get(name) for name in ("estimate", "low", "high", "source", "answers")},
            "measured_accuracy": (metrics.get("quality") or {}).get("all", {}).get("accuracy"),
            "failed_checks": len(failed) if verdict.get("checks") else None,
            "failed": "; ".join(" of ".join(filter(None, (one["name"], one["column"]))) for one in failed[:10]),
            **{f"share_{name}": share for name, share in verdict.get("class_shares", {}).items()},
        }


def _chart(title: str, table: pd.DataFrame, names: dict[str, str], percent: bool = True) -> dict[str, Any]:
    left, right, top, bottom = PLOT
    banded = "estimate" in names
    values = table[[*names, *(["low", "high"] if banded else [])]].astype(float)
    most = max(values.max().fillna(0).max() if names else 0, 0.1 if percent else 2)
    least = min(values.min().fillna(most).min(), most - 0.1) if banded else 0
    x = left + 12 + (right - left - 24) * values.index.to_series() / max(1, len(values) - 1)
    y = bottom - (bottom - top) * (values - least) / (most - least)

    def points(column: str) -> list[tuple[float, float]]:
        return [(round(x[at], 1), round(height, 1)) for at, height in y[column].dropna().items()]

    return {
        "title": title,
        "lines": [(name, points(column)) for column, name in names.items() if points(column)],
        "band": points("low") + points("high")[::-1] if banded else [],
        "levels": [(at, f"{value:.0%}" if percent else f"{value:.0f}") for at, value in ((top, most), (bottom, least))],
        "runs": [(x[at], name[-12:]) for at, name in table["run"][:: 1 + (len(table) - 1) // 6].items()],
    }
