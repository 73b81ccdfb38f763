from dataclasses import replace

import torch
import torch.nn.functional as F
from hypothesis import given
from hypothesis import strategies as st
from torch.testing import assert_close

from graphood.adapt.edits import Edits, within_budget
from graphood.adapt.graphcta import _confident
from graphood.adapt.gtrans import GTransModule
from graphood.adapt.matcha import scatter
from graphood.graph import Graph
from graphood.graph.edges import Edges
from graphood.nn.backbones import GCN
from graphood.nn.classes import entropy
from tests.helpers import SMALL, dense_adjacency, random_graph


@given(st.lists(st.floats(-2, 2), min_size=1, max_size=30), st.integers(1, 10))
def test_chances_are_lowered_just_enough(values, budget):
    chances = torch.tensor(values)
    total = within_budget(chances, budget).sum().item()
    assert abs(total - min(budget, chances.clamp(0, 1).sum().item())) < 1e-3


def test_a_deletion_takes_both_directions_and_reverses_no_edge():
    edges = Edges(torch.tensor([[0, 1, 2, 3], [1, 0, 3, 1]]), 4)
    edits = Edits(Graph(torch.zeros(4, 1), edges), ratio=0.7)
    edits.chances.data = torch.tensor([1.0, 0, 1])  # of 0-1, 1-3 and 2-3
    left = dense_adjacency(edits.decide(edges, lambda edges: edges.weight.sum(), trials=3))
    assert left.nonzero().tolist() == [[1, 3]]


def test_gtrans_contrast_equals_its_direct_form(job):
    graph, backbone = random_graph(), GCN(6, 3).eval()
    module = GTransModule(job("adapter=gtrans", "adapter.drop_edges=0.3", entry="adapt").adapter(), backbone, graph)
    kept, order = module.disturbance(graph)
    whole = backbone.embed(graph)
    thinned, shuffled = (
        backbone.embed(replace(graph, **change))
        for change in ({"edges": graph.edges.without(~kept)}, {"x": graph.x[order]})
    )
    expected = (1 - F.cosine_similarity(thinned, whole)).mean() - (1 - F.cosine_similarity(whole, shuffled)).mean()
    assert_close(module.contrast(graph, backbone.project(graph.x), (kept, order), graph.edges), expected)


def test_batchnorm_and_tent_undo_a_change_of_scale(job):
    options = [*SMALL, "shift=covariate", "shift.kinds=[none,scale]", "method.epochs=30", "plots=none"]
    for adapter in ("batchnorm", "tent"):
        rows = job(*options, f"adapter={adapter}", entry="adapt").run()["targets"]
        assert abs(rows["scale"]["after"] - rows["none"]["after"]) < 0.005
        assert rows["scale"]["cmd"] > 0 == rows["none"]["cmd"]


def test_matchas_loss():
    hidden, beliefs = torch.randn(20, 4), torch.randn(20, 3).softmax(1)
    centres = beliefs.T @ hidden / beliefs.sum(0)[:, None]
    within = (beliefs * torch.cdist(hidden, centres) ** 2).sum()
    assert_close(scatter(hidden, beliefs), within / (hidden - hidden.mean(0)).square().sum())


def test_graphctas_confident_nodes():
    logits = torch.randn(300, 3, generator=torch.Generator().manual_seed(0))
    doubt, expected = entropy(logits), torch.zeros(300)
    for label in range(3):
        members = (logits.argmax(1) == label).nonzero().flatten()
        expected[members[doubt[members].argsort()[: int(len(members) * (doubt < doubt.mean()).float().mean() / 5)]]] = 1
    assert expected.any()
    assert_close(_confident(logits), expected)
