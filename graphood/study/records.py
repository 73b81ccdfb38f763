"""Run folders, as a report reads them. Nothing here needs torch."""

import json
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple

import yaml

from graphood.errors import GraphoodError, reading

NEWEST_METRICS = 1
COMMANDS = {"Training": "train", "Adaptation": "adapt", "Scoring": "score"}


class Measure(NamedTuple):
    """A figure of a run, and how a report shows it."""

    title: str
    path: tuple[str, ...]  # in metrics.json; one under `mean` is under each target too
    scale: float = 100
    digits: int = 2
    lower_is_better: bool = False


MEASURES = {
    "auroc": Measure("AUROC, in percent", ("mean", "auroc")),
    "aupr": Measure("AUPR, in percent", ("mean", "aupr")),
    "fpr95": Measure("FPR95, in percent", ("mean", "fpr95"), lower_is_better=True),
    "id_score": Measure("Accuracy on in-distribution nodes (ROC-AUC on Twitch), in percent", ("id_score",)),
    "flagged": Measure("Shifted nodes flagged, in percent", ("mean", "flagged")),
    "false_alarms": Measure("Unchanged nodes flagged, in percent", ("mean", "false_alarms"), lower_is_better=True),
    "after": Measure("The data set's metric after adapting, in percent", ("mean", "after")),
    "gain": Measure("Gain over the unadapted model, in points", ("mean", "gain")),
    "cmd": Measure("CMD between a target's latents and the source's", ("mean", "cmd"), 1, lower_is_better=True),
    "seconds_fit": Measure("Seconds to fit", ("seconds", "fit"), 1, lower_is_better=True),
    "seconds_score": Measure("Seconds to score", ("seconds", "score"), 1, 3, lower_is_better=True),
    "seconds_target": Measure("Seconds to adapt to one target", ("mean", "seconds"), 1, 3, lower_is_better=True),
    "memory": Measure("Peak memory, in MiB", ("peak_memory_bytes",), 2**-20, 0, lower_is_better=True),
}


@dataclass(eq=False)
class Record:
    """A run that failed, or has not finished, has a `failure` and no metrics."""

    folder: Path
    config: dict[str, Any]
    metrics: dict[str, Any]
    failure: str | None

    @classmethod
    def read(cls, folder: Path) -> Record | None:
        """None if the folder is no run's."""
        paths = [folder / name for name in ("config.yaml", "metrics.json", "failed.txt")]
        config, metrics, failure = (path.read_bytes() if path.is_file() else b"" for path in paths)
        if b"graphood.jobs." not in config and b"graphood.run." not in config:  # the latter up to release 0.2
            if b'"data_hash"' in metrics:  # to pass over it would make a mean of fewer seeds
                raise GraphoodError(f"{paths[0]} is missing or damaged")
            return None
        with reading(paths[0]):
            record = cls(folder, yaml.load(config, yaml.CSafeLoader), {}, failure.decode().strip() or "unfinished")
            _ = record.names
        if paths[1].exists():
            with reading(paths[1]):
                record.metrics, record.failure = json.loads(metrics), None
                if record.metrics["version"] > NEWEST_METRICS:
                    raise GraphoodError(f"{paths[1]} has format version {record.metrics['version']}; upgrade graphood")
                _ = [record.value(figure, validation=side) for figure in MEASURES for side in (False, True)]
        return record

    @property
    def command(self) -> str:
        return COMMANDS[self.config["_target_"].rpartition(".")[2]]

    @cached_property
    def names(self) -> dict[str, str]:
        """The choice in each config group. A run of release 0.1 recorded none, so its classes give the names."""
        groups = ["dataset", "shift", "backbone", "method", "generator", *["adapter"] * (self.command != "train")]
        names = {group: _class_name(self.config[group]) for group in groups} | self.config.get("choices", {})
        if "generator" not in self.config["method"]:
            del names["generator"]
        names["backbone"] = names["backbone"].replace("own/", "own_")  # as releases up to 0.2 named a method's own
        return {group: name for group, name in names.items() if group not in ("trainer", "logger")}

    @property
    def schedule(self) -> str | None:
        return self.config["method"].get("_schedule_")

    @property
    def substitutes(self) -> list[str]:
        """Why this run cannot be compared with a paper's."""
        return [reason for group in ("dataset", "backbone") if (reason := self.config[group].get("_substitute_"))]

    def value(self, figure: str, target: str = "", validation: bool = False) -> float | None:
        measure = MEASURES[figure]
        node: Any = self.metrics.get("validation", {}) if validation else self.metrics
        if measure.path[0] == "mean":
            rows = [row for name, row in node.get("targets", {}).items() if target in ("", name)]
            values = [value for row in rows if (value := row.get(measure.path[1])) is not None]
            return measure.scale * fmean(values) if values else None
        for key in measure.path:
            node = node.get(key) if node else None
        return None if node is None else measure.scale * node


def _class_name(node: dict[str, Any]) -> str:
    node = node.get("detector", node)
    return str(node.get("name") or node["_target_"].rpartition(".")[2]).lower()
