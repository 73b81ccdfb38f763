"""Opening a run's Lightning logger, and closing it with the results."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from graphood.report.text import TextTable


@contextmanager
def opened(
    make: Callable[..., Any] | None, folder: Path, settings: dict[str, Any], name: str, group: str | None
) -> Iterator[Any]:
    """Of the logger's options, `save_dir`, `name` and `group` are filled in where they are null."""
    if make is None:
        yield None
        return
    from lightning.pytorch.loggers import WandbLogger

    given = {"save_dir": str(folder), "name": name, "group": group}
    filled = {key: value for key, value in given.items() if settings["logger"].get(key, "") is None}
    if isinstance(logger := make(**filled), WandbLogger):
        from graphood.jobs.wandb_run import running

        with running(make, filled | {"config": flatten(settings)}) as logger:
            yield logger
        return
    status = "failed"
    try:
        yield logger
        status = "success"
    finally:
        logger.finalize(status)


def log_results(logger: Any, metrics: dict[str, Any], table: TextTable | None, plots: Sequence[Path]) -> None:
    """W&B gets them all. For other loggers they are in the run folder."""
    if logger is None:
        return
    from lightning.pytorch.loggers import WandbLogger

    if isinstance(logger, WandbLogger):
        from graphood.jobs.wandb_run import upload

        upload(logger, flatten(metrics), table, plots)


def flatten(nested: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    """Keys are joined by slashes, because W&B's panels read a dot as nesting."""
    flat: dict[str, Any] = {}
    for key, value in nested.items():
        flat |= flatten(value, f"{prefix}{key}/") if isinstance(value, dict) else {f"{prefix}{key}": value}
    return flat
