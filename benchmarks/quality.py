"""Mean and deviation over seeds, for any sweep.

python -m benchmarks.quality train dataset=cora,photo shift=structure,feature,label seed=0,1,2,3,4
"""

import io
import sys
from contextlib import redirect_stdout
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pandas as pd

from graphood.config.compose import compose_job


def measure(entry: str, overrides: dict[str, str]) -> dict[str, Any]:
    with TemporaryDirectory() as folder, redirect_stdout(io.StringIO()):
        arguments = ["logger=none", *(f"{key}={value}" for key, value in overrides.items())]
        metrics = compose_job(entry, arguments, Path(folder)).run()
    figures = metrics["mean"] | {key: metrics[key] for key in ("id_score",) if key in metrics}
    return {key: 100 * value for key, value in figures.items()}


def summarise(results: pd.DataFrame, axes: list[str], figures: list[str]) -> pd.DataFrame:
    """Where several shifts ran, their mean is taken within each seed and shown as one more row."""
    if "shift" in axes and results["shift"].nunique() > 1:
        others = [axis for axis in axes if axis != "shift"]
        means = results.groupby([*others, "seed"], sort=False)[figures].mean().reset_index()
        results = pd.concat([results, means.assign(shift="mean")])
    return results.groupby(axes, sort=False)[figures].agg(lambda seeds: f"{seeds.mean():.2f} ± {seeds.std():.2f}")


def main(entry: str, *arguments: str) -> None:
    grid = {"seed": ["0"]} | {key: values.split(",") for key, values in (a.split("=", 1) for a in arguments)}
    cases = [dict(zip(grid, values, strict=True)) for values in product(*grid.values())]
    results = pd.DataFrame([case | measure(entry, case) for case in cases])
    axes, figures = [key for key in grid if key != "seed"], [key for key in results if key not in grid]
    print(summarise(results, axes, figures).to_string())


if __name__ == "__main__":
    main(*sys.argv[1:])
