"""The artificial environments of EERM (Wu et al., 2022)."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import scipy.sparse
import torch
import torch.nn.functional as F
from torch import Tensor

from graphood.data.dataset import Dataset, Nodes
from graphood.data.scenario import Scenario, Target, stream, targets_of
from graphood.data.shifts.domain import domain_split
from graphood.data.split import Splitter
from graphood.errors import GraphoodError
from graphood.graph.edges import Edges
from graphood.graph.features import Features, as_array, as_features
from graphood.options import Count, Several

LARGEST_CLASS = 0.9  # its share of the nodes


@dataclass
class SpuriousShift:
    """Untrained networks draw new labels y = argmax Gy(X, A), and append the columns Gx(y, A) + L(environment).

    Environment 0 is the source, 1 validates, and the others are the targets. They differ by one constant vector.
    """

    num_classes: Several = 10
    targets: Count = 8

    def __call__(self, dataset: Dataset, splitter: Splitter, seed: int) -> Scenario:
        graph, width, count = dataset.only_source.graph, self.num_classes, self.targets + 2
        rng = stream(seed, "spurious")
        y = _labels(_random_gcn(graph.x, graph.edges, width, rng))
        columns = _random_gcn(F.one_hot(y, width).float(), graph.edges, width, rng).numpy()
        weight, bias = (rng.uniform(-(count**-0.5), count**-0.5, (rows, width)) for rows in (count, 1))
        source = _environment(Nodes.of(graph, y), graph.num_features, columns, weight + bias, 0)
        # The others are made from the first, so that the data set's own features need not be kept.
        environment = partial(_environment, source, graph.num_features, columns, weight + bias)
        domains = Dataset((source,), tuple(map(str, range(width))), "accuracy", (environment(1),))
        split = domain_split(domains, splitter, seed)
        makers = {f"env{number}": partial(_target, environment, number, split.test) for number in range(2, count)}
        return Scenario.of(domains, split, targets_of(makers, graph), domains.validation)


def _labels(logits: Tensor) -> Tensor:
    """What all rows of features share favours one class. Where it would take nearly every node, that is taken off."""
    for y in (logits.argmax(dim=1), (logits - logits.mean(dim=0)).argmax(dim=1)):
        if y.bincount().max() < LARGEST_CLASS * len(y):
            return y
    raise GraphoodError("shift=spurious makes up labels from the features, and nearly all nodes have the same features")


def _environment(base: Nodes, kept: int, columns: np.ndarray, offsets: np.ndarray, number: int) -> Nodes:
    x, appended = as_array(base.graph.x)[:, :kept], (columns + offsets[number]).astype(np.float32)
    x = (
        scipy.sparse.hstack([x, scipy.sparse.csr_array(appended)], format="csr")
        if scipy.sparse.issparse(x)
        else np.hstack([x, appended])
    )
    return base.on(replace(base.graph, x=as_features(x), name=f"env{number}"))


def _target(environment: Callable[[int], Nodes], number: int, inliers: tuple[Nodes, ...]) -> Target:
    return Target((environment(number),), inliers)


def _random_gcn(x: Features, edges: Edges, width: int, rng: np.random.Generator) -> Tensor:
    """Two untrained GCN layers with Glorot weights."""

    def layer(inputs: Features) -> Tensor:
        bound = (6 / (inputs.shape[1] + width)) ** 0.5
        weight = torch.from_numpy(rng.uniform(-bound, bound, (inputs.shape[1], width))).float()
        return edges.symmetric() @ (inputs @ weight)

    return layer(layer(x).relu())
