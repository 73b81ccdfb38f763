import numpy as np
import pytest
import torch
from torch.testing import assert_close

from graphood.data.sources.pyg import graph_of
from graphood.errors import GraphoodError
from graphood.graph import Graph
from graphood.graph.edges import Edges
from graphood.graph.features import as_dense, as_features
from graphood.graph.sparse import SparseMatrix
from tests.helpers import dense_adjacency, edge_set, random_graph


@pytest.mark.parametrize("weighted", [False, True])
def test_operators_equal_their_dense_formulas(weighted):
    edges = random_graph(weighted=weighted).edges
    a = dense_adjacency(edges)
    looped = a + torch.diag((a.diagonal() == 0).float())
    scale = looped.sum(1).rsqrt()
    assert_close(edges.symmetric().to_dense(), scale[:, None] * looped * scale)
    assert_close(edges.mean().to_dense(), (a / a.sum(1, keepdim=True)).nan_to_num())
    assert_close(edges.per_head(2, True).to_dense(), torch.block_diag(looped, looped))
    assert torch.equal(edges.isolated, a.sum(1) == 0)


def test_an_operator_is_built_once_unless_its_weights_are_learned():
    edges = random_graph().edges
    assert edges.symmetric() is edges.symmetric()
    weight = torch.ones(len(edges), requires_grad=True)
    learned = edges.reweighted(weight)
    before = learned.adjacency().to_dense()
    with torch.no_grad():
        weight *= 2
    assert_close(learned.adjacency().to_dense(), 2 * before)
    assert learned.adjacency().pattern is edges.thinned(0.5).adjacency().pattern


def test_undirected_merges_repeats_and_drops_loops():
    edges = Edges(torch.tensor([[0, 1, 0, 2, 1], [1, 0, 1, 2, 2]]), 3, torch.tensor([1.0, 5, 2, 9, 3])).undirected()
    assert edges.index.tolist() == [[0, 1, 1, 2], [1, 0, 2, 1]]
    assert edges.weight.tolist() == [5, 5, 3, 3]


def test_a_subgraph_keeps_ids_and_inner_edges():
    graph, keep = random_graph(), torch.arange(30) % 3 > 0
    part = graph.subgraph(keep, "part")
    assert_close(part.x, graph.x[keep])
    assert_close(dense_adjacency(part.edges), dense_adjacency(graph.edges)[keep][:, keep])
    assert part.node_ids.tolist() == keep.nonzero().flatten().tolist()


@pytest.mark.parametrize("sparse", [False, True])
def test_round_trip_through_pyg(sparse):
    graph = random_graph(weighted=True)
    data = graph.to_pyg()
    data.x = data.x.to_sparse_csr() if sparse else data.x
    back = graph_of(data)
    assert_close(as_dense(back.x), graph.x)
    assert edge_set(back.edges) == edge_set(graph.edges)
    assert_close(back.edges.weight, graph.edges.weight)


def test_layout_follows_density():
    assert isinstance(as_features(np.eye(10)), SparseMatrix)
    assert isinstance(as_features(np.ones((10, 10))), torch.Tensor)


@pytest.mark.parametrize(
    ("x", "edge", "message"),
    [([[1.0], [np.inf]], 1, "not finite"), ([[1.0], [2.0]], 2, "names node 2"), ([[1.0], [2.0]], -1, "names node -1")],
)
def test_bad_arrays_are_refused(x, edge, message):
    with pytest.raises(GraphoodError, match=message):
        Graph.checked(np.array(x), np.array([[0], [edge]]))
