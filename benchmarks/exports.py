"""How often the checks fail a sound export, and catch a broken one; and `risk` on a weak model of another library.

python -m benchmarks.exports --seeds 0 1 2

A model is trained on nine tenths of each real table's source, and of the tutorial's forum, which has dates.
"""

import argparse
import os
import warnings
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.random import Generator
from sklearn.metrics import roc_auc_score
from sklearn.tree import DecisionTreeClassifier

from benchmarks.families import tables
from graphood import Monitor
from graphood.data.example import export
from graphood.graph.features import as_array

Tables = tuple[pd.DataFrame, pd.DataFrame]
Case = tuple[str, Tables, list[str]]  # its name, the export, and the columns that must be named


def without(nodes: pd.DataFrame, edges: pd.DataFrame, share: float, rng: Generator) -> Tables:
    nodes = nodes[rng.random(len(nodes)) >= share]
    return nodes, edges[edges.isin(nodes["id"].tolist()).all(axis=1)]


def sound(nodes: pd.DataFrame, edges: pd.DataFrame, rng: Generator) -> Iterator[Case]:
    yield "sound: grown", (nodes, edges), []
    measured = [name for name in nodes.select_dtypes(float) if nodes[name].nunique() > 20]
    for _ in range(7):
        moved = {name: nodes[name] * rng.normal(rng.normal(1, 0.02), 0.03, len(nodes)) for name in measured}
        changed = nodes.assign(**moved)
        column = rng.choice(nodes.columns[2:])
        changed[column] = changed[column].where(rng.random(len(nodes)) > 0.02)
        yield "sound: a little changed", without(changed, edges.sample(frac=0.95, random_state=rng), 0.04, rng), []


def broken(nodes: pd.DataFrame, edges: pd.DataFrame, rng: Generator) -> Iterator[Case]:
    def some(column: str, share: float, values: object) -> Tables:
        return nodes.assign(
            **{column: nodes[column].astype(object).where(rng.random(len(nodes)) >= share, values)}
        ), edges

    for name, share in (("half", 1 / 2), ("a third", 1 / 3)):
        yield f"{name} of the nodes lost", without(nodes, edges, share, rng), []
        yield f"{name} of the edges lost", (nodes, edges.sample(frac=1 - share, random_state=rng)), []
    columns = rng.permutation(nodes.columns[2:])[:10].tolist()
    numbers = [name for name in columns if nodes[name].dtype.kind in "if" and nodes[name].nunique() > 2]
    for column in columns:
        yield "a column 40% blank", some(column, 0.4, None), [column]
        yield "a column a quarter blank", some(column, 0.25, None), [column]
        if len(nodes.columns) < 100:  # one word of thousands goes with nothing
            yield "a column shuffled", (nodes.assign(**{column: rng.permutation(nodes[column])}), edges), [column]
        if column in ("joined", "last seen"):
            yield "every date 1970", some(column, 1, "1970-01-01"), [column]
    for column, other in zip(numbers, np.roll(numbers, 1), strict=True):
        for factor in (1000, 60, 0.01):
            yield f"a tenth times {factor}", some(column, 0.1, nodes[column] * factor), [column]
        yield "a sentinel in a twentieth", some(column, 0.05, -999), [column]
        yield "two columns swapped", (nodes.rename(columns={column: other, other: column}), edges), [column, other]


def checked(nodes: pd.DataFrame, edges: pd.DataFrame, seed: int) -> Iterator[tuple[str, float]]:
    rng = np.random.default_rng(seed)
    model = Monitor.fit(*without(nodes, edges, 0.1, rng), label="label", seed=seed)
    for name, given, columns in (*sound(nodes, edges, rng), *broken(nodes, edges, rng)):
        failed = [check["column"] for check in model.score(*given).attrs["verdict"]["checks"] if not check["passed"]]
        yield name, bool(set(failed) & set(columns) if columns else failed)


def watched(nodes: pd.DataFrame, edges: pd.DataFrame, seed: int) -> Iterator[tuple[str, float]]:
    """A shallow tree is trained on a fifth of the labels. We get two fifths more, and are tested on the rest."""
    nodes = nodes.dropna(subset="label").reset_index(drop=True)
    nodes, edges = without(nodes, edges, 0, np.random.default_rng(seed))
    part, truth = np.random.default_rng(seed).random(len(nodes)), nodes["label"]
    encoder = Monitor.fit(nodes, edges, label="label", method="erm", options={"method.epochs": 1})
    graph = encoder._read(nodes, edges, None, None)[0].graph
    x = as_array(graph.x)[pd.Index(graph.node_ids).get_indexer(nodes["id"].astype(str))]
    tree = DecisionTreeClassifier(max_depth=2, random_state=seed).fit(x[part < 0.2], truth[part < 0.2])
    output = pd.DataFrame(tree.predict_proba(x), columns=tree.classes_).assign(id=nodes["id"])
    known = nodes.assign(label=truth.where(part < 0.6))
    model = Monitor.fit(known, edges, label="label", predictions=output[part >= 0.2], seed=seed)
    scores = model.score(known, edges, predictions=output).set_index("node").loc[nodes["id"].astype(str)][part >= 0.6]
    wrong = scores["prediction"].to_numpy() != truth[part >= 0.6].to_numpy()
    yield "weak model: AUROC of its confidence", roc_auc_score(wrong, -scores["confidence"])
    yield "weak model: AUROC of risk", roc_auc_score(wrong, scores["risk"])
    yield "weak model: estimate error", abs(scores.attrs["verdict"]["accuracy"]["estimate"] - 1 + wrong.mean())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
    seeds = parser.parse_args().seeds
    warnings.simplefilter("ignore")
    members, follows = export(4)
    given = {"forum": (members.rename(columns={"member": "id", "topic": "label"}), follows)}
    for folder in sorted(Path(os.environ.get("GRAPHOOD_DATA", "data"), "tables").glob("*")):
        source = tables(folder)[0]
        nodes, edges = source.given(np.ones(len(source.truth), bool))
        given[folder.name] = nodes[["id", "label", *source.features]], edges
    rows = pd.DataFrame(
        {"table": table, "case": case, "value": 100 * value}
        for table, pair in given.items()
        for seed in seeds
        for case, value in (*checked(*pair, seed), *watched(*pair, seed))
    )
    shown = rows.pivot_table("value", "case", "table", sort=False).assign(all=rows.groupby("case")["value"].mean())
    print("In percent: the exports that fail a check of the broken column, or any check if none is broken.")
    print(shown.round(1).assign(cases=rows["case"].value_counts()).to_string(na_rep=""))


if __name__ == "__main__":
    main()
