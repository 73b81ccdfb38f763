"""Detectors or adapters over a grid of graphs, shifts and seeds: the mean and the worst case.

python -m benchmarks.testbed train development method=fusion method=gnnsafe
python -m benchmarks.testbed adapt held_out adapter=align "adapter=align adapter.propagate=false"
"""

import argparse
import warnings
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from tqdm import tqdm

from benchmarks.grids import GRIDS
from graphood.config.compose import compose_job
from graphood.data.dataset import Dataset, Source
from graphood.graph.features import as_dense
from graphood.jobs.preparation import fit, prepare
from graphood.model.evaluation import Evaluation

FIGURES = {
    "train": ["auroc", "fpr95", "false_alarms"],
    "adapt": ["gain", "gain_matching", "gain_propagation", "before"],
}  # the first ranks the cases


@dataclass
class Centred:
    source: Source

    def load(self, data_dir: Path, rng: np.random.Generator) -> Dataset:
        dataset = self.source.load(data_dir, rng)
        nodes, x = dataset.only_source, as_dense(dataset.only_source.graph.x)
        return replace(dataset, sources=(nodes.on(replace(nodes.graph, x=x - x.mean(dim=0))),))


def measure(entry: str, overrides: str, models: Path) -> Iterator[dict[str, Any]]:
    """A row for each target. A data set's several graphs make one case, and so do a population's draws."""
    job = compose_job(
        entry, ["logger=none", f"weights_dir={models}", *overrides.removeprefix("centred").split()], models
    )
    if overrides.startswith("centred"):
        job.dataset = Centred(job.dataset)
    prepared = prepare(job)
    model, test, metric = fit(job, prepared).model, prepared.scenario.test, prepared.scenario.development.metric
    if entry == "train":
        rows = Evaluation(model, metric).figures(test)["targets"]
    else:
        adapter, targets = job.adapter(), test.targets.items()
        rows = {name: model.adapt(one.outliers, adapter, job.trainer, job.seed, metric)[0] for name, one in targets}
    shift = job.description.settings["shift"]
    for name, row in rows.items():
        case = name.split()[0] if "kinds" in shift else shift["name"]
        share = shift.get("fraction", 1)
        yield row | {"shift": case if share == 1 else f"{case} {share:g}", "target": name}


def show(results: pd.DataFrame, figures: list[str]) -> None:
    axes = ["candidate", "graph", "shift"]
    by_seed = 100 * results.groupby([*axes, "seed"], sort=False)[figures].mean()
    for candidate, seeds in by_seed.groupby("candidate", sort=False):
        cases = seeds.droplevel("candidate").groupby(["graph", "shift"], sort=False)
        cells = cases.agg(lambda values: f"{values.mean():.2f} ± {values.std():.2f}")
        print(f"\n{candidate}: {figures[0]}\n{cells[figures[0]].unstack('graph', sort=False).fillna('').to_string()}")
        overall, means = seeds.groupby("seed").mean().dropna(axis=1, how="all"), cases[figures[0]].mean()
        print("mean:", ", ".join(f"{name} {overall[name].mean():.2f} ± {overall[name].std():.2f}" for name in overall))
        print(f"worst of {len(means)} cases: {figures[0]} {means.min():.2f} ({', '.join(means.idxmin())})")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("entry", choices=GRIDS)
    parser.add_argument("grid", choices=sorted({name for grids in GRIDS.values() for name in grids}))
    parser.add_argument("candidates", nargs="+", help="each is one or more overrides")
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
    parser.add_argument("--only", default="", help="run the cases whose overrides hold this text")
    parser.add_argument("--models", type=Path, default=Path("outputs/testbed"), help="where trained weights are kept")
    parser.add_argument("--csv", type=Path, help="write every row here")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    cases = [case for case in GRIDS[options.entry].get(options.grid, []) if options.only in " ".join(case)]
    if not cases:
        parser.error(f"{options.entry} has no such cases")
    results = pd.DataFrame(
        row | {"candidate": candidate, "graph": graph.rpartition("=")[2], "seed": seed}
        for (graph, shift), seed, candidate in tqdm([*product(cases, options.seeds, options.candidates)], disable=None)
        for row in measure(options.entry, f"{graph} {shift} seed={seed} {candidate}", options.models)
    )
    if options.csv:
        results.to_csv(options.csv, index=False)
    show(results, [name for name in FIGURES[options.entry] if name in results])


if __name__ == "__main__":
    main()
