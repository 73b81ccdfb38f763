"""All that a run needs to know, as plain objects."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

from graphood.data.dataset import Source
from graphood.data.preprocess import Preprocess
from graphood.data.sampling import Sampling
from graphood.data.scenario import Shift
from graphood.data.split import Splitter
from graphood.fit.fitter import Fitter
from graphood.nn.backbones import Backbone
from graphood.options import Bytes, Location, Rate, Seed


@dataclass
class Description:
    """The job in plain values, for the record."""

    config: dict[str, Any]
    choices: dict[str, str]  # the name chosen in each config group
    overrides: dict[str, str]  # what the user set
    sweep: str | None

    @property
    def record(self) -> dict[str, Any]:
        """What `config.yaml` holds."""
        return self.config | {"choices": self.choices}

    @property
    def settings(self) -> dict[str, Any]:
        """The config with no import paths, and each group's choice under `name`."""
        settings = _without_targets(self.config)
        for group, name in self.choices.items():
            if isinstance(settings.get(group), dict) and group not in ("callbacks", "logger"):
                settings[group]["name"] = name
        return settings


def _without_targets(node: Any) -> Any:
    if not isinstance(node, dict):
        return node
    return {key: _without_targets(value) for key, value in node.items() if not key.startswith("_")}


@dataclass
class Job:
    """Networks come as factories, because their sizes follow from the data and their weights from the seed."""

    description: Description
    seed: Seed
    false_alarm_rate: Rate
    data_dir: Location
    output_dir: Location
    weights_dir: Location | None
    output_format: Literal["csv", "parquet"]
    memory_limit: Bytes | None
    scratch_dir: Location | None
    checkpoint: Location | None
    classifier: Literal["committee", "backbone"]
    answers: Location | None
    plots: Literal["none", "basic", "all"]
    dataset: Source
    preprocess: Preprocess
    split: Splitter
    shift: Shift
    backbone: Callable[[int, int], Backbone]
    method: Callable[[Backbone], Any]  # gives a Method
    sampling: Sampling
    trainer: Fitter
    logger: Callable[..., Any] | None  # gives a logger of Lightning's
