"""The run folder. No run overwrites another's results, and no file is ever seen half written."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

import yaml

from graphood.errors import GraphoodError

METRICS_VERSION = 1
CONFIG, FAILURE = "config.yaml", "failed.txt"
TABLES = ("scores.csv", "predictions.csv", "search.csv", "log.csv")
PLOTS = ("energies.png", "roc.png", "gains.png", "shift.png", "spectra.png")
OUTPUTS = (CONFIG, "metrics.json", "model.ckpt", "report.html", *TABLES, *PLOTS)


@contextmanager
def atomically(path: Path) -> Iterator[BinaryIO]:
    partial = path.with_name(f".{path.name}.{os.getpid()}.partial")
    try:
        with partial.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


@contextmanager
def claim(folder: Path, config: dict[str, Any]) -> Iterator[None]:
    """Take the folder for one run. One that fails leaves `failed.txt`, and frees it unless it saved a model."""
    folder.mkdir(parents=True, exist_ok=True)
    outputs = [folder / name for name in OUTPUTS]
    if (folder / FAILURE).exists() and not (folder / "model.ckpt").exists():
        for path in (folder / FAILURE, *outputs):
            path.unlink(missing_ok=True)
    if taken := [path.name for path in outputs if path.exists()]:
        raise GraphoodError(f"output_dir={folder} already holds {', '.join(taken)}; choose another folder")
    with (folder / CONFIG).open("x", encoding="utf-8") as file:  # of two runs that race here, one fails
        yaml.safe_dump(config, file, sort_keys=False, allow_unicode=True)
    try:
        yield
    except BaseException as error:
        (folder / FAILURE).write_text(f"{str(error) or type(error).__name__}\n", encoding="utf-8")
        raise


def write_metrics(folder: Path, metrics: dict[str, Any]) -> None:
    """Written last, so a folder with a `metrics.json` is complete."""
    with atomically(folder / "metrics.json") as file:
        file.write(json.dumps({"version": METRICS_VERSION, **metrics}, indent=2, allow_nan=False).encode() + b"\n")
