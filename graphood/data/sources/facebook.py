"""Friendships at American schools in 2005 (Traud et al., 2012), as in EERM's FB-100 benchmark."""

from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
from sklearn.preprocessing import OneHotEncoder

from graphood.data.dataset import Dataset, Nodes
from graphood.data.download import read_or_download
from graphood.data.sources.domains import by_domain
from graphood.data.sources.matlab import read_mat
from graphood.errors import reading
from graphood.graph import Graph
from graphood.graph.features import as_dense, as_features
from graphood.options import Names

GENDER = 1  # the column that is the label
CLASSES = ("gender 1 or unknown", "gender 2")
PUBLISHED_TARGETS = {"Penn94", "Brown11", "Texas80"}


@dataclass
class Facebook:
    """Each attribute is one-hot encoded over its values in all `schools`."""

    source: str | Names
    validation: list[str]
    targets: Names
    schools: Names
    url: str

    def load(self, data_dir: Path, rng: np.random.Generator) -> Dataset:
        folder = data_dir / "facebook100"
        files = {name: _file(name, folder) for name in self.schools}
        raw = {
            name: read_or_download(partial(_read, name, file), folder, [file], self.url, None).sources[0]
            for name, file in files.items()
        }
        attributes = {name: as_dense(nodes.graph.x).numpy() for name, nodes in raw.items()}
        encoder = OneHotEncoder(dtype=np.float32).fit(np.concatenate(list(attributes.values())))

        def school(name: str) -> Nodes:
            return raw[name].on(replace(raw[name].graph, x=as_features(encoder.transform(attributes[name]))))

        dataset = by_domain(school, raw, self.source, self.validation, self.targets, CLASSES, "accuracy")
        if set(self.targets) == PUBLISHED_TARGETS:
            return dataset
        return replace(dataset, notes=("the papers test on other schools; experiment=fb100_paper uses theirs",))


def _file(name: str, folder: Path) -> str:
    """The original archive has `Johns Hopkins55.mat`, and the repository `JohnsHopkins55.mat`."""
    return f"{name}.mat" if (folder / f"{name}.mat").is_file() else f"{name.replace(' ', '')}.mat"


def _read(name: str, file: str, folder: Path) -> Dataset:
    path = folder / file
    edge_index, info = read_mat(path, "A", "local_info")
    with reading(path):
        graph = Graph.checked(np.delete(info, GENDER, axis=1).astype(np.float32), edge_index, name=name)
        return Dataset((Nodes.of(graph, info[:, GENDER] == 2),), CLASSES)
