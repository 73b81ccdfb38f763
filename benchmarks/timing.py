"""Timing calls and whole commands."""

import json
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import pandas as pd

GRAPHOOD = Path(sys.executable).with_name("graphood")
REPEATS = 3


def seconds(call: Callable[[], object], repeats: int = REPEATS) -> float:
    def once() -> float:
        started = time.perf_counter()
        call()
        return time.perf_counter() - started

    return median(once() for _ in range(repeats))


def process(*command: object, check: bool = True) -> Callable[[], object]:
    return lambda: subprocess.run(list(map(str, command)), check=check, capture_output=True)


def runs(command: str, *overrides: str) -> pd.Series:
    """The medians of the numbers in `metrics.json`, under dotted keys, and of the whole `command`'s seconds."""

    def once() -> dict[str, object]:
        with TemporaryDirectory() as folder:
            whole = seconds(process(GRAPHOOD, command, *overrides, f"output_dir={folder}"), repeats=1)
            return json.loads(Path(folder, "metrics.json").read_text()) | {"command": whole}

    return pd.json_normalize([once() for _ in range(REPEATS)]).median(numeric_only=True)


def report(name: str, ours: float, reference: str, theirs: float | None, run: pd.Series | None = None) -> None:
    ratio = f"{reference:>24} {theirs:8.2f} s {theirs / ours:7.2f}x" if theirs else " " * 44
    memory = "" if run is None else f"{run['peak_memory_bytes'] / 1e9:6.2f} GB"
    print(f"{name:44}{ours:8.3f} s {ratio} {memory}", flush=True)
