"""The run folder. No run overwrites another's results, and no file is ever seen half written."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import yaml

from graphood.errors import Diverged, GraphoodError, Interrupted, reading
from graphood.files import locked, write_json, write_text

METRICS_VERSION = 1
CONFIG, METRICS, FAILURE, PROGRESS = "config.yaml", "metrics.json", "failed.txt", "resume.ckpt"
ASK, ANSWERS = "ask.csv", "answers.csv"
BY_NODE = tuple(f"{name}.{ending}" for name in ("scores", "predictions") for ending in ("csv", "parquet"))
TABLES = (*BY_NODE, "search.csv", "metrics.csv", ASK, ANSWERS)
PLOTS = ("energies", "roc", "gains", "shift", "spectra", "moments", "latents", "logits")
OUTPUTS = (CONFIG, METRICS, PROGRESS, "model.ckpt", "report.html", *TABLES, *(f"{name}.png" for name in PLOTS))
INCIDENTAL = (
    "output_dir",
    "data_dir",
    "weights_dir",
    "scratch_dir",
    "memory_limit",
    "logger",
)  # these change no result


@contextmanager
def claim(folder: Path, config: dict[str, Any], overwrite: bool = False) -> Iterator[None]:
    """Take the folder for one run. An unfinished run's folder is free for the same config, which then resumes.

    A run that fails leaves `failed.txt`, and frees the folder for any config unless it saved a model or its progress.
    With `overwrite`, a finished one is free too if it holds no model, and is put back if the run fails.
    """
    with locked(folder):
        taken = [name for name in OUTPUTS if (folder / name).exists()]
        failed = (folder / FAILURE).exists() and not {"model.ckpt", PROGRESS, METRICS} & set(taken)
        resuming = CONFIG in taken and METRICS not in taken and same_config(folder / CONFIG, config)
        if overwrite and taken and not {"model.ckpt", PROGRESS} & set(taken):
            with _replacing(folder, [name for name in taken if name != ASK]):  # someone may have filled that in
                write_text(folder / CONFIG, yaml.safe_dump(config, sort_keys=False, allow_unicode=True))
                yield
            return
        if taken and not (failed or resuming):
            remedy = "give the same options to resume, or choose" if PROGRESS in taken else "choose"
            raise GraphoodError(f"output_dir={folder} already holds {', '.join(taken)}; {remedy} another folder")
        stale = [folder / name for name in (FAILURE, *taken) if name not in (PROGRESS, CONFIG)]
        for path in (*stale, *folder.glob(".*.partial")):
            path.unlink(missing_ok=True)
        write_text(folder / CONFIG, yaml.safe_dump(config, sort_keys=False, allow_unicode=True))
        try:
            yield
        except BaseException as error:
            if (folder / METRICS).exists():  # the run is complete, whatever became of its printing or logging
                raise
            if isinstance(error, Diverged):  # it would diverge again
                (folder / PROGRESS).unlink(missing_ok=True)
            with suppress(OSError):  # the disk may be full
                write_text(folder / FAILURE, f"{str(error) or type(error).__name__}\n")
            if isinstance(error, KeyboardInterrupt) and (folder / PROGRESS).exists():
                raise Interrupted(folder) from error
            raise


@contextmanager
def _replacing(folder: Path, names: list[str]) -> Iterator[None]:
    """A copy of each old file is kept until the run is complete."""
    copies = {folder / name: folder / f".{name}.earlier" for name in names}
    for path, kept in copies.items():
        path.copy(kept)
    try:
        yield
        (folder / FAILURE).unlink(missing_ok=True)
    except BaseException:
        for path, kept in copies.items():
            kept.replace(path)
        raise
    finally:
        for kept in copies.values():
            kept.unlink(missing_ok=True)


def same_config(path: Path, config: dict[str, Any]) -> bool:
    with reading(path):
        earlier = yaml.safe_load(path.read_bytes())
    return isinstance(earlier, dict) and _essential(earlier) == _essential(config)


def _essential(config: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in config.items() if key not in (*INCIDENTAL, "choices")}


def write_metrics(folder: Path, metrics: dict[str, Any]) -> None:
    """Written last, so a folder with a `metrics.json` is complete."""
    write_json(folder / METRICS, {"version": METRICS_VERSION, **metrics})
    (folder / PROGRESS).unlink(missing_ok=True)
