"""Each backbone's whole training step, against stock PyG's."""

from functools import partial
from pathlib import Path
from statistics import median

from benchmarks.stock import stock_step, training_step
from benchmarks.timing import GRAPHS, choices, in_products, report, seconds
from graphood.config.compose import compose_job
from graphood.jobs.preparation import prepare


def main() -> None:
    for size, graph in {"cora": ["dataset=cora"], "photo": ["dataset=photo"], **GRAPHS}.items():
        for name in sorted({*choices("backbone")} - {"gatv2", "gcn2", "gin"}):  # those are PyG's own
            prepared = prepare(compose_job("train", [*graph, "method=erm", f"backbone={name}", "logger=none"], Path()))
            backbone, development = prepared.start.backbone, prepared.scenario.development
            (train,), repeats = development.train, 100 if size == "small" else 15 if size == "cora" else 5
            step = training_step(backbone, partial(backbone, train.graph), train)
            ours, stock = (
                seconds(step, repeats),
                seconds(stock_step(name, train, len(development.class_names)), repeats),
            )
            report(
                f"{name} step on {size}",
                ours,
                "stock PyG",
                stock,
                share=median(in_products(step) for _ in range(repeats)) / ours,
            )
