"""Where a run's curves and results are logged: nowhere, or in a CSV file. `wandb_tracker.py` adds W&B."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pandas as pd
import torch
from lightning.pytorch.loggers import Logger

from graphood.files import atomically
from graphood.report.text import TextTable


class Tracker(Logger):
    """Keeps nothing. It is a Lightning logger, so a module's `self.log` reaches its subclasses."""

    name = "graphood"
    version = None

    @contextmanager
    def tracking(self, folder: Path, settings: dict[str, Any], name: str, group: str | None) -> Iterator[None]:
        yield

    def log_metrics(self, metrics: Mapping[str, Any], step: int | None = None) -> None:
        """A value is a number, or a vector to show as a histogram."""

    def log_results(self, metrics: dict[str, Any], table: TextTable | None, plots: Sequence[Path]) -> None:
        pass

    def log_hyperparams(self, params: Any, *args: Any, **kwargs: Any) -> None:
        pass


class CsvTracker(Tracker):
    """`log.csv`: a row a round, with each histogram's mean."""

    @contextmanager
    def tracking(self, folder: Path, settings: dict[str, Any], name: str, group: str | None) -> Iterator[None]:
        self.rows: list[dict[str, Any]] = []
        try:
            yield
        finally:
            with atomically(folder / "log.csv") as file:
                pd.DataFrame(self.rows).to_csv(file, index=False, float_format="%.7g")

    def log_metrics(self, metrics: Mapping[str, Any], step: int | None = None) -> None:
        self.rows.append({key: v.float().mean().item() if torch.is_tensor(v) else v for key, v in metrics.items()})
