"""The artificial environments of EERM (Wu et al., 2022)."""

from dataclasses import dataclass, replace

import numpy as np
import scipy.sparse
import torch
import torch.nn.functional as F
from torch import Tensor

from graphood.data.dataset import Dataset, Nodes
from graphood.data.scenario import Scenario, stream
from graphood.data.shifts.domain import DomainShift
from graphood.data.split import Splitter
from graphood.graph import Edges, Features, as_array, as_features
from graphood.options import Count, Several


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
        y = _random_gcn(graph.x, graph.edges, width, rng).argmax(dim=1)
        columns = _random_gcn(F.one_hot(y, width).float(), graph.edges, width, rng).numpy()
        weight, bias = (rng.uniform(-(count**-0.5), count**-0.5, (rows, width)) for rows in (count, 1))
        x = scipy.sparse.csr_array(as_array(graph.x))

        def environment(number: int) -> Nodes:
            appended = scipy.sparse.csr_array((columns + weight[number] + bias).astype(np.float32))
            features = as_features(scipy.sparse.hstack([x, appended], format="csr"))
            return Nodes.of(replace(graph, x=features, name=f"env{number}"), y)

        source, validation, *targets = map(environment, range(count))
        class_names = tuple(map(str, range(width)))
        named = {nodes.graph.name: (nodes,) for nodes in targets}
        return DomainShift()(Dataset((source,), class_names, "accuracy", (validation,), named), splitter, seed)


def _random_gcn(x: Features, edges: Edges, width: int, rng: np.random.Generator) -> Tensor:
    """Two untrained GCN layers with Glorot weights."""

    def layer(inputs: Features) -> Tensor:
        bound = (6 / (inputs.shape[1] + width)) ** 0.5
        weight = torch.from_numpy(rng.uniform(-bound, bound, (inputs.shape[1], width))).float()
        return edges.symmetric() @ (inputs @ weight)

    return layer(layer(x).relu())
