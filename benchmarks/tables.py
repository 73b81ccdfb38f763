"""The weekly job on made-up tables, through the command and the API."""

import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from benchmarks.timing import GRAPHOOD, once, process, report, seconds
from graphood import Monitor
from graphood.config.compose import compose_job
from graphood.data.sources.synthetic import Synthetic
from graphood.data.sources.user_tables import UserTables
from graphood.model.examination import Examination, Request
from graphood.report.page import Section, render
from graphood.trust.checks import Limits

FLOOR = "import sys, torch, torch_geometric, pandas; [pandas.read_csv(path) for path in sys.argv[1:]]"


def write(folder: Path, rows: int, columns: int, degree: int) -> tuple[Path, Path]:
    nodes = Synthetic(rows, degree, columns, 8, 0.8, 2.0).load(folder, np.random.default_rng(0)).only_source
    ids, index = np.char.add("n", np.arange(rows).astype(str)), nodes.graph.edges.index.numpy()
    features = {f"x{number}": column for number, column in enumerate(nodes.graph.x.numpy().T.round(4))}
    source, target = ids[index[:, index[0] < index[1]]]
    tables = {"nodes": {"id": ids, "label": nodes.y.numpy(), **features}, "edges": {"from": source, "to": target}}
    for name, table in tables.items():
        pyarrow.csv.write_csv(pa.table(table), folder / f"{name}{rows}.csv")
    return folder / f"nodes{rows}.csv", folder / f"edges{rows}.csv"


def reading(folder: Path) -> None:
    """From the file to the encoded features, with the kinds guessed and the encoding fitted."""
    for rows, columns in ((3000, 3000), (200_000, 64)):
        nodes, edges = write(folder, rows, columns, degree=0)
        overrides = [f"dataset.nodes={nodes}", f"dataset.edges={edges}", "dataset.label=label", "logger=none"]
        ours = seconds(partial(compose_job("train", overrides, folder).dataset.load, folder, None), repeats=7)
        report(f"reading {rows:,} x {columns:,}", ours, "pandas.read_csv", seconds(partial(pd.read_csv, nodes), 7))


def checks_and_page(model: Monitor, tables: tuple[Path, Path]) -> Callable[[], object]:
    nodes = model.model.read(UserTables(*tables))[0]
    scores = model.model.score(nodes.graph)
    table = Examination(model.model, nodes, scores).table()

    def call() -> str:
        examined = Examination(model.model, nodes, scores, Request(limits=Limits()))
        return render("", examined.verdict, [], [], [Section.of(examined, table)])

    return call


def scoring(folder: Path) -> None:
    small, large = (write(folder, rows, 128, degree=20) for rows in (100_000, 1_000_000))
    model = Monitor.fit(*small, label="label", options={"method.epochs": 20})
    model.save(folder / "model.ckpt")
    floor = seconds(process(sys.executable, "-c", FLOOR, *small))
    command, more = (
        once(
            "score",
            f"checkpoint={folder / 'model.ckpt'}",
            f"dataset.nodes={nodes}",
            f"dataset.edges={edges}",
            folder=nodes.with_suffix(""),
        )
        for nodes, edges in (small, large)
    )
    report("score 100,000 nodes, command", command["command"], "imports and read_csv", floor, command)
    report("score 1,000,000 nodes, command", more["command"], "10 x 100,000", 10 * command["command"], more)
    call = seconds(partial(model.score, *small))
    report("score 100,000 nodes, API", call, "imports and read_csv", floor)
    report("its checks and its page", seconds(checks_and_page(model, small)), "the API's call", call)
    report("score 1,000,000 nodes, API", seconds(partial(model.score, *large), 1), "10 x 100,000", 10 * call)


def main() -> None:
    with TemporaryDirectory() as folder:
        reading(Path(folder))
        scoring(Path(folder))
    torch = seconds(process(sys.executable, "-c", "import torch"))
    for arguments in (["--help"], ["score", "dataset.node=x"]):
        report(
            f"graphood {' '.join(arguments)}",
            seconds(process(GRAPHOOD, *arguments, check=False)),
            "import torch",
            torch,
        )
