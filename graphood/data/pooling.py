"""The nodes of several graphs, taken together."""

from collections.abc import Iterable, Sequence
from itertools import accumulate

import numpy as np
import scipy.sparse
import torch
from torch import Tensor

from graphood.data.dataset import Nodes
from graphood.graph import Graph
from graphood.graph.edges import Edges
from graphood.graph.features import as_array, as_features
from graphood.metrics import CLASSIFICATION_METRICS, require_finite


def pooled_metric(metric: str, outputs: Iterable[tuple[Tensor, Nodes]]) -> float | None:
    """A classification metric over the labelled nodes of all graphs together, given each graph's logits."""
    covered = ((logits, nodes[nodes.covered]) for logits, nodes in outputs)
    pairs = [(logits[known.index], known.y) for logits, nodes in covered if len(known := nodes.labelled())]
    if not pairs:
        return None
    logits, y = (torch.cat(column) for column in zip(*pairs, strict=True))
    return CLASSIFICATION_METRICS[metric](require_finite(logits, "the logits"), y.to(logits.device))


def united(group: Sequence[Nodes]) -> tuple[Nodes, dict[str, int]]:
    """The nodes in turn, on one graph that holds all of theirs side by side; and where each of those starts."""
    graphs = list(dict.fromkeys(nodes.graph for nodes in group))
    *firsts, size = accumulate((graph.num_nodes for graph in graphs), initial=0)
    starts, whole = dict(zip(graphs, firsts, strict=True)), graphs[0]
    if len(graphs) > 1:
        parts = [as_array(graph.x) for graph in graphs]
        is_sparse = any(map(scipy.sparse.issparse, parts))
        x = as_features(scipy.sparse.vstack([*map(scipy.sparse.csr_array, parts)]) if is_sparse else np.vstack(parts))
        index = torch.cat([graph.edges.index + starts[graph] for graph in graphs], dim=1)
        whole = Graph(x.to(whole.device), Edges(index, size, torch.cat([graph.edges.weights for graph in graphs])))
    index, y = torch.cat([nodes.index + starts[nodes.graph] for nodes in group]), torch.cat([n.y for n in group])
    return Nodes(whole, index, y), {graph.name: start for graph, start in starts.items()}
