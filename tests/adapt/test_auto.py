"""refit's parts against dense versions, and what auto and align leave alone."""

import numpy as np
import pytest
import torch
from torch.testing import assert_close
from torch_geometric.data import Data

from graphood import Monitor
from graphood.adapt.structure import PENALTY, Structure
from graphood.adapt.tsa import aligned
from tests.helpers import dense_adjacency, random_graph

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def test_the_regression_leaves_each_node_out():
    structure, values = Structure(random_graph()), torch.rand(30, 3, generator=torch.Generator().manual_seed(0))
    z, penalty = structure.z, (30 * PENALTY + 0.1) * torch.eye(structure.z.shape[1])
    left_out = torch.linalg.solve(z[1:].T @ z[1:] + penalty, z[1:].T @ values[1:])
    assert_close(structure.regress(values)[0], z[0] @ left_out, atol=1e-3, rtol=0)


def test_tsa_keeps_degrees_and_brings_the_neighbours_classes_nearer_the_sources():
    graph, chances = random_graph(edges=300), torch.eye(2)[torch.arange(30) % 2]
    weight = aligned(graph, chances, torch.ones(30, dtype=torch.bool), torch.tensor([[9, 1], [1, 9]]))
    after = dense_adjacency(graph.edges.reweighted(weight))
    assert_close(after.sum(dim=1), dense_adjacency(graph.edges).sum(dim=1))
    assert (chances.T @ after @ chances).trace() / after.sum() == pytest.approx(0.88, abs=0.04)


def papers(seed, shares=(1 / 3,) * 3, dialect=0.0):
    """Words by class. In a dialect, most telling words are ones that the source never used."""
    rng = np.random.default_rng(seed)
    y = rng.choice(3, 1000, p=shares)
    telling = np.kron(np.array([[1 - dialect, dialect, 0]]), np.eye(3).repeat(40, axis=1))
    x = rng.random((1000, 360)) < 0.02 + 0.08 * telling[y]
    index = rng.integers(1000, size=(2, 4000))
    index = index[:, (y[index[0]] == y[index[1]]) | (rng.random(4000) < 0.1)]
    return Data(x=torch.tensor(x).float(), edge_index=torch.tensor(np.hstack([index, index[::-1]])), y=torch.tensor(y))


@pytest.fixture(scope="module")
def model():
    return Monitor.fit(papers(0), options={"method.epochs": 40})


def test_auto_refits_a_dialect_and_the_risk_finds_its_errors(model):
    target = papers(1, dialect=0.8)
    row = model.adapt(target).attrs
    assert (row["action"].split(",")[0], row["gain"] > 0.08) == ("refitted", True)
    scores = model.score(Data(x=target.x, edge_index=target.edge_index))
    wrong = scores["prediction"].astype(int) != target.y.numpy()
    assert (
        wrong[scores["risk"].nlargest(90).index].mean() > wrong[scores["confidence"].nsmallest(90).index].mean() + 0.2
    )
    assert scores.attrs["verdict"]["status"] == "degraded"


def test_a_graph_like_the_source_is_left_alone_and_other_class_shares_are_no_drift(model):
    assert model.adapt(papers(2)).attrs["action"].startswith("nothing, because")
    for adapter in ("auto", "align"):
        row = model.adapt(papers(3, shares=(0.85, 0.1, 0.05)), adapter=adapter).attrs
        assert ("centred" not in row["action"], row["gain"] > -0.02) == (True, True)
