"""Every method, adapter and backbone, and the report, through the commands and through the API.

A command's time is that of one job of a sweep, so it has all but the imports. On the large graph training is cut to
20 epochs, or to GOLD's first round.
"""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from benchmarks.stock import stock_step
from benchmarks.timing import GRAPHOOD, GRAPHS, choices, in_products, process, report, seconds, sweep
from graphood import Monitor
from graphood.config.compose import compose_job
from graphood.data.scenario import stream
from graphood.jobs.preparation import prepare
from graphood.study.book import write_report

ON_A_TARGET = ["dann", "srgnn", "udagcn"]  # they train on the target graph, so only `adapt` runs them
PLAIN = ("energy", "erm", "fusion", "gebm", "gnnsafe", "grasp", "mahalanobis", "msp", "odin")  # trained as PyG would
TARGET = ["shift=covariate", "shift.kinds=[offset]"]


def show(name: str, job: pd.Series, call: Callable[[], object] | None, stock: float | None = None) -> None:
    report(f"{name}, command", job["job"], "stock PyG's training", stock, job)
    if call:
        ours = seconds(call, 1)
        report(f"{name}, API", ours, "stock PyG's training", stock, share=in_products(call) / ours)


def on_graph(size: str, graph: list[str], folder: Path) -> None:
    epochs, rounds = (200, 10) if size == "small" else (20, 1)
    short = {"method.epochs": epochs}
    job = compose_job("train", [*graph, "method=erm", "logger=none"], folder)
    nodes, development = job.dataset.load(folder, stream(0, "dataset")).only_source, prepare(job).scenario.development
    data = nodes.graph.to_pyg().update({"y": nodes.y})
    split = {"split.train": 0.1, "split.validation": 0.1}
    stock = {
        name: epochs * seconds(stock_step(name, development.train[0], len(development.class_names)))
        for name in choices("backbone")
    }

    def jobs(command: str, group: str, names: list[str], *more: str) -> zip:
        rows = sweep(
            command, *graph, "weights_dir=null", f"{group}={','.join([names[0], *names])}", *more, folder=folder
        )
        return zip(names, (row for _, row in rows[1:].iterrows()), strict=True)  # the first job pays for the imports

    length = f"method.epochs={epochs}"
    for name, row in jobs("train", "method", ["gold"], f"method.rounds={rounds}"):
        show(f"{size}: {name}", row, partial(Monitor.fit, data, method=name, options=split | {"method.rounds": rounds}))
    for name, row in jobs("train", "method", [n for n in choices("method") if n not in (*ON_A_TARGET, "gold")], length):
        exposed = {"shift": "structure"} if "oe" in name or name.endswith(("_pp", "_ft")) else {}
        call = partial(Monitor.fit, data, method=name, options=split | short | exposed)
        show(f"{size}: {name}", row, call, stock["gcn"] if name in PLAIN else None)
    for name, row in jobs("adapt", "method", ON_A_TARGET, length, "adapter=none", *TARGET):
        show(f"{size}: {name}", row, None)
    for name, row in jobs("train", "backbone", choices("backbone")[::-1], "method=erm", length):
        call = partial(Monitor.fit, data, method="erm", options=split | short | {"backbone": name})
        show(f"{size}: backbone {name}", row, call, stock[name])
    for backbone, names in (("gcn", [n for n in choices("adapter") if n != "matcha"]), ("gpr", ["matcha"])):
        model = Monitor.fit(data, method="erm", options=split | short | {"backbone": backbone})
        model.save(folder / "model.ckpt")
        for name, row in jobs("adapt", "adapter", names, f"checkpoint={folder / 'model.ckpt'}", *TARGET):
            show(f"{size}: adapter {name}", row, partial(model.adapt, data, adapter=name))
    count = len(list(folder.rglob("metrics.json")))
    report(f"report of {count} runs, command", seconds(process(GRAPHOOD, "report", folder), 1))
    taken = seconds(partial(write_report, folder), 1)
    report(f"report of {count} runs, in Python", taken)


def main() -> None:
    with TemporaryDirectory() as folder:
        for size, graph in GRAPHS.items():
            on_graph(size, graph, Path(folder))
