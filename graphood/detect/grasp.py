"""GRASP (Ma et al., 2024): confidence, propagated over a graph whose known nodes are pinned and joined up."""

import pandas as pd
import torch
from torch import Tensor

from graphood.data.scenario import Development
from graphood.detect.detector import Detector
from graphood.graph import Graph
from graphood.graph.features import mapped_product
from graphood.nn.backbones import Backbone, Forward
from graphood.options import Count, Natural, Share, Weight


class Grasp(Detector, kind="grasp"):
    """A node is known if it has the id and the features of a training or a validation node.

    The last `loose_bits` of a feature do not count, since processors round differently.
    """

    reason = "it is far from known nodes, and its neighbours are unsure"
    known: Tensor

    def __init__(
        self, steps: Count, tails: Share, joined: Share, join_weight: Weight, loose_bits: Natural = 12
    ) -> None:
        super().__init__()
        self.steps, self.tails, self.joined, self.join_weight = steps, tails, joined, join_weight
        self.loose_bits = loose_bits
        self.register_buffer("known", torch.empty(0, dtype=torch.int64))

    def fit(self, backbone: Backbone, development: Development) -> None:
        self.known = torch.cat(
            [identities(n.graph, self.loose_bits)[n.index] for n in (*development.train, *development.validation)]
        )

    def score(self, forward: Forward) -> Tensor:
        adjacency = forward.graph.edges.undirected().adjacency()
        known = torch.isin(identities(forward.graph, self.loose_bits), self.known)
        belief = forward.logits.softmax(dim=1).amax(dim=1)
        joined = torch.zeros_like(belief)
        if known.any() and not known.all():
            others = belief[~known].sort().values
            tail = max(1, int(self.tails * len(others)))
            tails = torch.stack([belief >= others[-tail], belief <= others[tail - 1]], dim=1) & ~known[:, None]
            sure, unsure = (adjacency @ tails.float()).unbind(1)
            ranking = (sure / (unsure + 1)).masked_fill(~known, -1).argsort(descending=True, stable=True)
            joined[ranking[: int(self.joined * known.sum())]] = 1
        degree = adjacency.row_sums() + joined * joined.sum()
        belief = belief.masked_fill(known, 1)
        for _ in range(self.steps):
            total = (adjacency @ belief[:, None]).squeeze(1) + self.join_weight * joined * (joined @ belief)
            belief = (total / degree.masked_fill(degree == 0, 1)).maximum(known.float())
        return -belief


def identities(graph: Graph, loose_bits: int) -> Tensor:
    """A hash of each node's id and features. Whole numbers add up alike in any order, and on any device."""
    weights = torch.randint(
        1, 64, (graph.num_features, 2), generator=torch.Generator().manual_seed(0), device="cpu"
    ).float()

    def digits(values: Tensor) -> Tensor:
        return ((values.view(torch.int32) + 2**loose_bits // 2 >> loose_bits) % 251).float()

    sums = mapped_product(digits, graph.x, weights.to(graph.device))
    table = pd.DataFrame(sums.cpu().numpy()).assign(id=graph.node_ids)
    return torch.tensor(pd.util.hash_pandas_object(table, index=False).to_numpy().view("int64"), device=graph.device)
