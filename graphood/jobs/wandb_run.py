"""Logging to Weights & Biases. Nothing leaves the machine unless `mode` is `online`."""

import os
import shlex
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Literal

import torch
import wandb
from wandb.sdk.lib.service.service_connection import WandbApiFailedError

from graphood.errors import GraphoodError
from graphood.files import environment
from graphood.jobs.logs import Tracker
from graphood.report.text import TextTable

PATIENCE = 60.0  # seconds that a finished run waits for the service; W&B's own default is for ever


@contextmanager
def no_prompts() -> Iterator[None]:
    """Unless told otherwise W&B asks for a key on a terminal, and reports its own errors over the network."""
    os.environ["WANDB_SILENT"] = "true"
    os.environ.setdefault("WANDB_ERROR_REPORTING", "false")
    try:
        yield
    except (wandb.Error, WandbApiFailedError) as error:
        raise GraphoodError(f"cannot use W&B online: {error}") from error


class WandbTracker(Tracker):
    def __init__(
        self, mode: Literal["offline", "online", "disabled"], project: str, entity: str | None, group: str | None
    ) -> None:
        super().__init__()
        self.mode, self.project, self.entity, self.group = mode, project, entity, group

    @contextmanager
    def tracking(self, folder: Path, settings: dict[str, Any], name: str, group: str | None) -> Iterator[None]:
        with no_prompts():
            self.run = wandb.init(
                dir=folder,
                mode=self.mode,
                project=self.project,
                entity=self.entity,
                group=self.group or group,
                name=name,
                config=flatten(settings),
                reinit="create_new",
                settings=wandb.Settings(
                    console="off",
                    x_disable_stats=True,
                    x_disable_meta=True,
                    finish_timeout=PATIENCE,
                    finish_timeout_raises=True,
                ),
            )
        status = 1
        try:  # `with self.run` would print a traceback
            self.run.define_metric("*", step_metric="round")
            yield
            status = 0
        finally:  # else a sweep's next job would write into this run
            uploaded = self.mode == "online"
            try:
                self.run.finish(status)
            except TimeoutError:
                uploaded = False
        if uploaded:
            print(f"W&B: {self.run.url}")
        elif self.mode != "disabled":
            state = "is offline" if self.mode == "offline" else "did not answer"
            print(f"W&B {state}. To upload: wandb sync {shlex.quote(str(Path(self.run.dir).parent))}")

    def log_metrics(self, metrics: Mapping[str, Any], step: int | None = None) -> None:
        self.run.log({key: _loggable(value) for key, value in metrics.items()})

    def log_results(self, metrics: dict[str, Any], table: TextTable | None, plots: Sequence[Path]) -> None:
        images = {f"plots/{path.stem}": wandb.Image(str(path)) for path in plots}
        results = {"results": wandb.Table(columns=list(table.columns), data=table.rows)} if table else {}
        with environment(WANDB_DATA_DIR=str(Path(self.run.dir).parent)):  # else the table waits in the home folder
            self.run.log(results | images)
        self.run.summary.update(flatten(metrics))


def _loggable(value: Any) -> Any:
    if not torch.is_tensor(value):
        return value
    return wandb.Histogram(value.tolist()) if value.ndim else value.item()


def flatten(nested: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    """Keys are joined by slashes, because W&B's panels read a dot as nesting."""
    flat: dict[str, Any] = {}
    for key, value in nested.items():
        flat |= flatten(value, f"{prefix}{key}/") if isinstance(value, dict) else {f"{prefix}{key}": value}
    return flat
