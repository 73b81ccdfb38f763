"""Timing calls and whole commands."""

import json
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory, mkdtemp
from typing import Any

import pandas as pd
from torch.utils._python_dispatch import TorchDispatchMode

from graphood.config.compose import CONF

GRAPHOOD = Path(sys.executable).with_name("graphood")
REPEATS = 3
# No default and no speed-up was chosen on graphs of these shapes.
GRAPHS = {
    "small": ["dataset=synthetic", "dataset.num_nodes=2000", "dataset.degree=8", "dataset.num_features=200"],
    "large": ["dataset=synthetic", "dataset.num_nodes=30000", "dataset.degree=16", "dataset.num_features=96"],
}
PRODUCTS = ("mm", "addmm", "bmm", "mv", "_embedding_bag", "_embedding_bag_forward_only", "sparse_sampled_addmm")


def choices(group: str) -> list[str]:
    return sorted(path.stem for path in (CONF / group).glob("*.yaml") if not path.stem.startswith("own_"))


def seconds(call: Callable[[], object], repeats: int = REPEATS) -> float:
    def once() -> float:
        started = time.perf_counter()
        call()
        return time.perf_counter() - started

    return median(once() for _ in range(repeats))


def process(*command: object, check: bool = True) -> Callable[[], object]:
    return lambda: subprocess.run(list(map(str, command)), check=check, capture_output=True)


def in_products(call: Callable[[], object]) -> float:
    """The seconds that a call spends in dense and sparse matrix products."""

    class Clock(TorchDispatchMode):
        total = 0.0

        def __torch_dispatch__(self, function: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
            started = time.perf_counter()
            result = function(*args, **(kwargs or {}))
            self.total += (time.perf_counter() - started) * (function.overloadpacket.__name__ in PRODUCTS)
            return result

    with Clock() as clock:
        call()
    return clock.total


def once(command: str, *overrides: str, folder: Path) -> pd.Series:
    """What is in `metrics.json`, under dotted keys, and the whole `command`'s seconds."""
    whole = seconds(process(GRAPHOOD, command, *overrides, f"output_dir={folder}"), repeats=1)
    return pd.json_normalize(json.loads((folder / "metrics.json").read_text()) | {"command": whole}).iloc[0]


def runs(command: str, *overrides: str) -> pd.Series:
    """The medians of a few runs."""
    with TemporaryDirectory() as folder:
        each = [once(command, *overrides, folder=Path(folder, str(number))) for number in range(REPEATS)]
    return pd.DataFrame(each).infer_objects().median(numeric_only=True)


def sweep(command: str, *overrides: str, folder: Path | None = None) -> pd.DataFrame:
    """A row a job. Its `job` is the seconds from the end of the one before to its own."""
    with TemporaryDirectory() as spare:
        folder = Path(mkdtemp(dir=folder or spare))
        process(GRAPHOOD, command, "-m", *overrides, f"output_dir={folder}")()
        paths = sorted(folder.glob("*/metrics.json"), key=lambda path: int(path.parent.name))
        rows = pd.json_normalize([json.loads(path.read_text()) | {"job": path.stat().st_mtime} for path in paths])
    return rows.assign(job=rows["job"].diff())


def report(
    name: str,
    ours: float,
    reference: str = "",
    theirs: float | None = None,
    run: Any = None,
    share: float | None = None,
) -> None:
    ratio = f"{reference:>24} {theirs:9.4f} s {theirs / ours:7.2f}x" if theirs else " " * 45
    memory = " " * 10 if run is None else f"{run['peak_memory_bytes'] / 2**30:6.2f} GiB"
    products = "" if share is None else f"{share:5.0%} in products"
    print(f"{name:44}{ours:9.4f} s {ratio} {memory} {products}".rstrip(), flush=True)
