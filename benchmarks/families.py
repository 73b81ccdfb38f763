"""Families of real graphs: a labelled source, and targets that differ from it as they were found.

`design` were in view while the methods were made, and `confirmation` were not.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import scipy.io
import scipy.sparse
import torch
from torch_geometric.data import Data

from graphood.config.compose import compose_job
from graphood.data.dataset import Nodes
from graphood.graph.features import as_dense

PAPERS, LANGUAGES = ("ACMv9", "Citationv1", "DBLPv7"), ("DE", "ENGB", "ES", "FR", "PTBR", "RU", "TW")
SCHOOLS = ("Amherst41", "Johns Hopkins55", "Caltech36", "Brandeis99")


@dataclass
class Real:
    """A table goes to graphood as data frames, and a matrix as a PyG `Data`."""

    features: pd.DataFrame | torch.Tensor
    edges: np.ndarray  # pairs of rows
    truth: np.ndarray  # class names
    first: int = 0  # the id of the first row

    def given(self, known: np.ndarray | None = None) -> tuple[object, ...]:
        if isinstance(self.features, pd.DataFrame):
            nodes = self.features.set_axis(self.first + np.arange(len(self.truth))).rename_axis("id").reset_index()
            labels = {} if known is None else {"label": np.where(known, self.truth, None)}
            return nodes.assign(**labels), pd.DataFrame(self.first + self.edges, columns=["source", "target"])
        y = None if known is None else torch.tensor(np.where(known, self.truth.astype(int), -1))
        both = np.unique(np.vstack([self.edges, self.edges[:, ::-1]]), axis=0)
        return (Data(x=self.features, edge_index=torch.tensor(both.T), y=y),)

    def part(self, rows: np.ndarray) -> Real:
        ends = pd.Index(rows).get_indexer(self.edges.ravel()).reshape(-1, 2)
        features = self.features.iloc[rows] if isinstance(self.features, pd.DataFrame) else self.features[rows]
        return Real(features, ends[(ends >= 0).all(axis=1)], self.truth[rows], self.first)

    def beside(self, other: Real) -> Real:
        both = [self.features, other.features]
        features = pd.concat(both) if isinstance(self.features, pd.DataFrame) else torch.cat(both)
        return Real(
            features, np.vstack([self.edges, other.edges + len(self.truth)]), np.append(self.truth, other.truth)
        )


Family = tuple[Real, dict[str, Real]]


def tables(folder: Path, source: str | None = None) -> Family:
    """`nodes.csv` has `id`, `label`, `domain` and the features. By default the largest domain is the source."""
    nodes, edges = pd.read_csv(folder / "nodes.csv", dtype={"domain": str}), pd.read_csv(folder / "edges.csv")
    ends = pd.Index(nodes["id"]).get_indexer(edges.to_numpy().ravel()).reshape(-1, 2)
    whole = Real(nodes.drop(columns=["id", "label", "domain"], errors="ignore"), ends, nodes["label"].to_numpy(str))
    rows = nodes.groupby("domain").indices if "domain" in nodes else {"all": np.arange(len(nodes))}
    graphs = {name: replace(whole.part(own), first=at * len(nodes)) for at, (name, own) in enumerate(rows.items())}
    return graphs.pop(source or max(graphs, key=lambda name: len(graphs[name].truth))), graphs


def benchmark(*overrides: str) -> Family:
    job = compose_job("adapt", ["logger=none", *overrides], Path())
    dataset = job.dataset.load(job.data_dir, np.random.default_rng(0))

    def real(nodes: Nodes) -> Real:
        return Real(as_dense(nodes.graph.x), nodes.graph.edges.index.T.numpy(), nodes.y.numpy().astype(str))

    return real(dataset.only_source), {name: real(group[0]) for name, group in dataset.targets.items()}


def streamers(source: str) -> Family:
    targets = ",".join(name for name in LANGUAGES if name != source)
    return benchmark(
        "dataset=twitch", f"dataset.source={source}", "dataset.validation=[]", f"dataset.targets=[{targets}]"
    )


def sorted_by(name: str, by_degree: bool) -> Family:
    """The half with the most edges, or words, is the source, and each further quarter a target."""
    graph = benchmark(f"dataset={name}")[0]
    degree = np.bincount(graph.edges.ravel(), minlength=len(graph.truth))
    order = np.argsort(-(degree if by_degree else (graph.features != 0).sum(dim=1).numpy()), kind="stable")
    source, third, fourth = (graph.part(rows) for rows in np.split(order, [len(order) // 2, 3 * len(order) // 4]))
    return source, {"third quarter": third, "last quarter": fourth}


def students(data_dir: Path) -> Family:
    """Student or staff, from gender, subjects and house, whose codes differ from school to school."""

    def school(number: int, name: str) -> Real:
        file = scipy.io.loadmat(data_dir / "facebook100" / f"{name}.mat")
        status, codes = file["local_info"][:, 0], pd.DataFrame(file["local_info"][:, 1:5]).map("v{}".format)
        edges = np.column_stack(scipy.sparse.triu(file["A"], 1).nonzero())
        graph = Real(codes.set_axis(["gender", "major", "minor", "house"], axis=1), edges, status.astype(str))
        return replace(graph, first=100_000 * number).part(np.flatnonzero(np.isin(status, (1, 2))))

    graphs = {name: school(number, name) for number, name in enumerate(SCHOOLS)}
    return graphs.pop(SCHOOLS[0]), graphs


def families(data_dir: Path, suite: str) -> dict[str, Callable[[], Family]]:
    """Names that are equal up to a slash make one family."""
    folder = data_dir / "tables"
    if suite == "design":
        found = {path.name: partial(tables, path) for path in sorted(folder.glob("*"))}
        found |= {f"citation/{s}": partial(benchmark, "dataset=citation", f"dataset.source={s}") for s in PAPERS}
        return found | {"twitch": partial(streamers, "DE")}
    return {
        "students": partial(students, data_dir),
        "photo": partial(sorted_by, "photo", by_degree=False),
        "actor": partial(sorted_by, "actor", by_degree=True),
        "coauthor_cs": partial(sorted_by, "coauthor_cs", by_degree=True),
        "openflights, Europe": partial(tables, folder / "openflights", "Europe"),
        "vispub, 2011": partial(tables, folder / "vispub", "2011-2015"),
        "twitch, ENGB": partial(streamers, "ENGB"),
    }
