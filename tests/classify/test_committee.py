"""The members against plain versions, and the committee where it is hard."""

import numpy as np
import pytest
import scipy.sparse
import torch
from sklearn.ensemble import ExtraTreesClassifier
from torch.testing import assert_close
from torch_geometric.data import Data

from graphood import Monitor
from graphood.adapt.adapter import Correction
from graphood.classify.forest import Forest, Size
from graphood.classify.inputs import Inputs, View
from graphood.classify.linear import Linear
from graphood.graph import Graph
from graphood.graph.features import as_dense
from tests.helpers import dense_adjacency, random_graph

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def test_the_tensors_vote_as_scikit_learns_trees(monkeypatch):
    grown, fit = [], ExtraTreesClassifier.fit
    monkeypatch.setattr(ExtraTreesClassifier, "fit", lambda *given: grown.append(fit(*given)))
    torch.manual_seed(0)
    x, forest = torch.randn(300, 5), Forest()
    forest.fit(x[:200], 2 * (x[:200, 0] > x[:200, 1]).long(), 3, Size(7, 6, 1000))  # no row is of class 1
    assert_close(forest._votes(x, forest.roots)[:, [0, 2]], torch.tensor(grown[0].predict_proba(x)).float())


@pytest.mark.parametrize("words", [0, 400])
def test_the_linear_member_equals_its_formula_under_a_correction(words):
    plain = random_graph(weighted=True)
    x = np.hstack([plain.x, scipy.sparse.random_array((30, words), density=0.05, rng=0).toarray()])
    graph, inputs, member = Graph.checked(x, plain.edges.index, plain.edges.weight), Inputs(), Linear([0.3, 0.6, 1.2])
    inputs.fit(graph)
    view, rows = View(inputs, graph), torch.arange(20)
    member.fit(view, rows, rows % 3, 3)
    assert_close(member._at(view, rows)(member.weights), member._product(view, member.weights)[rows])
    correction = Correction("", torch.linspace(0.5, 2, x.shape[1]), torch.linspace(0, 0.1, x.shape[1]))
    x = as_dense(graph.x) * correction.scale + correction.offset
    wide = [torch.nn.functional.normalize(x * inputs.rarity)] if words else []
    z = torch.cat([(x[:, :6] - inputs.mean) * inputs.scale, *wide], dim=1)
    mean = torch.nn.functional.normalize(dense_adjacency(graph.edges) + torch.eye(30), p=1)
    hops = [hop * mean.matrix_power(k) @ z @ member.weights[:, k] for k, hop in enumerate(member.hops)]
    assert_close(member(View(inputs, graph, correction)), sum(hops) + member.bias, atol=1e-4, rtol=1e-4)


def heterophilous(labels, signal=1.5):
    """Edges join different classes, and one class in four is rare."""
    rng = np.random.default_rng(0)
    y = rng.choice(4, 1200, p=[0.4, 0.3, 0.25, 0.05])
    x, index = rng.normal(size=(1200, 12)) + 2 * signal * np.eye(4, 12)[y], rng.integers(1200, size=(2, 6000))
    index = index[:, y[index[0]] != y[index[1]]]
    given = np.where(np.arange(1200) < labels, y, -1)
    return Data(x=torch.tensor(x).float(), edge_index=torch.tensor(index), y=torch.tensor(given)), y.astype(str)


def test_seventy_labels_a_rare_class_and_heterophily():
    data, truth = heterophilous(70)
    scores = Monitor.fit(data, options={"method.epochs": 20}).score(data)[70:]
    right, stated = scores["prediction"] == truth[70:], scores.attrs["verdict"]["accuracy"]
    assert right.mean() > 0.85
    assert stated["low"] < right.mean() < stated["high"]
    assert np.mean([name in names for name, names in zip(truth[70:], scores["candidates"], strict=True)]) > 0.86
    alone = Monitor.fit(data, classifier="backbone", options={"method.epochs": 20}).score(data)[70:]
    assert (alone["prediction"] == truth[70:]).mean() < right.mean() - 0.15
    assert alone["p_value"].equals(scores["p_value"])


def test_labels_that_cannot_be_learned_get_no_credit():
    data, _ = heterophilous(400, signal=0)
    data.edge_index = data.edge_index[:, :0]
    stated = Monitor.fit(data, options={"method.epochs": 20}).score(data).attrs["verdict"]["accuracy"]
    assert max(stated["source"], stated["estimate"]) < 0.46


def test_the_labels_of_a_test_mask_change_nothing():
    data, _ = heterophilous(300)
    data.test_mask = torch.arange(1200) % 3 == 0
    scrambled = data.clone()
    scrambled.y[data.test_mask] = 0
    first, second = (Monitor.fit(one, options={"method.epochs": 5}).score(data) for one in (data, scrambled))
    assert first.equals(second)


def test_too_few_labels_give_no_figure():
    data, _ = heterophilous(12)
    with pytest.warns(UserWarning, match="too few labels to give a risk"):
        scores = Monitor.fit(data, options={"method.epochs": 5}).score(data)
    assert (scores.attrs["verdict"]["status"], scores.attrs["verdict"]["accuracy"]["estimate"]) == ("unsure", None)
    assert scores["risk"].isna().all()
