"""Twitch users by language (Rozemberczki et al., 2021). The label is whether a user streams mature content."""

import json
from dataclasses import dataclass
from functools import partial
from itertools import chain
from pathlib import Path

import numpy as np
import scipy.sparse

from graphood.data.dataset import Dataset, Nodes
from graphood.data.download import read_or_download
from graphood.data.sources.domains import by_domain
from graphood.data.sources.files import read_table
from graphood.errors import GraphoodError, reading
from graphood.graph import Graph
from graphood.options import Names

NUM_FEATURES = 3170
CLASSES = ("general", "mature")
SIZES = {  # nodes, edges
    "DE": (9498, 153138),
    "ENGB": (7126, 35324),
    "ES": (4648, 59382),
    "FR": (6549, 112666),
    "PTBR": (1912, 31299),
    "RU": (4385, 37304),
    "TW": (2772, 63462),
}


@dataclass
class Twitch:
    """A graph a language, with games as features."""

    source: str | Names
    validation: list[str]
    targets: Names
    url: str

    def load(self, data_dir: Path, rng: np.random.Generator) -> Dataset:
        def language(name: str) -> Nodes:
            folder, url, size = data_dir / "twitch" / name, f"{self.url}/{name}", (*SIZES[name], len(CLASSES))
            return read_or_download(partial(_read, name), folder, _files(name), url, size).sources[0]

        return by_domain(language, SIZES, self.source, self.validation, self.targets, CLASSES, "roc_auc")


def _files(name: str) -> list[str]:
    return [f"musae_{name}_{part}" for part in ("target.csv", "edges.csv", "features.json")]


def _read(name: str, folder: Path) -> Dataset:
    users_file, edges_file, features_file = (folder / file for file in _files(name))
    users = read_table(users_file, {"new_id": "Int64", "mature": "boolean"})
    users = users.drop_duplicates("new_id").sort_values("new_id")  # FR lists two users twice
    if not np.array_equal(users["new_id"], np.arange(len(users))):
        raise GraphoodError(f"cannot read {users_file}: new_id does not run from 0 to {len(users) - 1}")
    edges = read_table(edges_file, {"from": "Int64", "to": "Int64"})
    with reading(features_file):
        games = json.loads(features_file.read_bytes())
        rows = np.repeat([int(user) for user in games], [len(played) for played in games.values()])
        columns = np.array(list(chain.from_iterable(games.values())))
        counts = scipy.sparse.csr_array((np.ones(len(rows)), (rows, columns)), (len(users), NUM_FEATURES))
    graph = Graph.checked((counts > 0).astype(np.float32), edges.to_numpy(np.int64, copy=True).T, name=name)
    return Dataset((Nodes.of(graph, users["mature"].to_numpy(np.int64)),), CLASSES)
