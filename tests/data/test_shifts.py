import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch.testing import assert_close

from graphood.data.dataset import UNKNOWN, Dataset
from graphood.data.preprocess import Preprocess
from graphood.data.shifts.feature import FeatureShift
from graphood.data.shifts.label import LabelShift
from graphood.data.shifts.probes import probes
from graphood.data.shifts.spurious import SpuriousShift
from graphood.data.shifts.structure import StructureShift, block_model
from graphood.data.sources.synthetic import Synthetic
from graphood.data.split import Splitter
from graphood.errors import GraphoodError
from graphood.graph import Graph
from graphood.graph.features import as_dense
from tests.helpers import dense_adjacency, edge_set, random_graph

seeds = st.integers(0, 2**32 - 1)
SPLITTER = Splitter(0.1, 0.1, 0.5, public=True, whole_graphs=True)


def dataset(seed=0, classes=7):
    return Synthetic(200, 6, 5, classes, 0.8, 2.0).load(None, np.random.default_rng(seed))


def members(*groups):
    return [index for group in groups for nodes in group for index in nodes.index.tolist()]


def known(development):
    return members(development.train, development.validation, development.calibration)


@given(seeds)
def test_the_split_is_a_partition_and_the_same_for_both_shifts(seed):
    first, second = (shift(dataset(), SPLITTER, seed) for shift in (StructureShift(), FeatureShift(0.1)))
    assert sorted(known(first.development) + members(first.test.held_out)) == list(range(200))
    assert known(first.development) == known(second.development)
    assert len(members(first.development.train)) == 2 * len(members(first.development.calibration)) == 20


@given(seeds, st.floats(0.001, 0.7), st.sampled_from([StructureShift, FeatureShift]))
def test_a_scattered_shift_changes_only_its_share_of_unseen_nodes(seed, fraction, shift):
    data = dataset(seed)
    before, scenario = data.only_source.graph, shift(fraction)(data, SPLITTER, seed)
    target = scenario.test.targets[shift.name]
    (changed,), (unchanged,) = target.outliers, target.inliers
    after, index = changed.graph, set(changed.index.tolist())
    assert unchanged.graph is after
    assert len(changed) == max(1, round(200 * fraction))
    assert sorted(members([changed, unchanged]) + known(scenario.development)) == list(range(200))
    if shift is FeatureShift:
        assert set((after.x != before.x).any(1).nonzero().flatten().tolist()) == index
        assert after.edges is before.edges
    else:
        assert all(index & set(edge) for edge in edge_set(before.edges) ^ edge_set(after.edges))
        degree_before, degree_after = (dense_adjacency(graph.edges).sum(1)[changed.index] for graph in (before, after))
        assert (degree_after >= degree_before).all()
        assert torch.equal(dense_adjacency(after.edges), dense_adjacency(after.edges).T)


def test_rewiring_a_directed_graph_keeps_directions_and_weights():
    graph = random_graph(weighted=True)
    after = StructureShift().change_some(graph, torch.tensor([3]), np.random.default_rng(0))
    old, new = dense_adjacency(graph.edges), dense_adjacency(after.edges)
    assert_close([new[3].sum(), new[:, 3].sum()], [old[3].sum(), old[:, 3].sum()])
    assert not torch.equal(new, old)


def test_the_block_model_has_the_stated_densities():
    a = dense_adjacency(block_model(1000, 4, 0.3, 0.1, np.random.default_rng(0)))
    inside = torch.block_diag(*[torch.ones(250, 250)] * 4).bool()
    assert torch.equal(a, a.T)
    assert (a.max(), a.trace()) == (1, 0)
    assert [a[inside].mean(), a[~inside].mean()] == pytest.approx([0.3, 0.1], rel=0.02)


@given(seeds)
def test_mixed_features_are_convex_in_two_nodes(seed):
    graph = Graph.checked(np.eye(40), np.zeros((2, 0)))
    x = as_dense(FeatureShift().change_all(graph, 2, np.random.default_rng(seed)).x)
    assert_close(x.sum(1), torch.ones(40))
    assert (x >= 0).all()
    assert (x > 0).sum(1).max() == 2


@pytest.mark.parametrize(
    ("classes", "outliers", "exposure"),
    [(7, {0, 1, 2}, {3}), (8, {0, 1, 2, 3}, {4}), (15, {0, 1, 2, 3}, {4}), (3, {0}, set())],
)
def test_label_shift_divides_the_classes_as_the_benchmark_does(classes, outliers, exposure):
    data = dataset(classes=classes)
    scenario, y = LabelShift()(data, SPLITTER, 0), data.only_source.y
    assert set(y[members(scenario.test.targets["label"].outliers)].tolist()) == outliers
    assert set(y[members(scenario.development.exposure)].tolist()) == exposure
    inliers = known(scenario.development) + members(scenario.test.held_out)
    assert set(y[inliers].tolist()) == set(range(classes)) - outliers - exposure
    assert all((nodes.y == UNKNOWN).all() for nodes in scenario.development.exposure)


def test_label_shift_needs_three_classes():
    with pytest.raises(GraphoodError, match="fewer than two"):
        LabelShift()(dataset(classes=2), SPLITTER, 0)


def test_probes_are_the_same_for_every_shift_and_differ_from_test_and_exposure():
    scenarios = [shift(dataset(), SPLITTER, 0) for shift in (StructureShift(), FeatureShift(0.1), LabelShift())]
    drawn = [{k: t.outliers[0].graph for k, t in probes(one.development, 0).targets.items()} for one in scenarios]
    for other in drawn[1:]:
        assert edge_set(other["structure"].edges) == edge_set(drawn[0]["structure"].edges)
        assert torch.equal(other["feature"].x, drawn[0]["feature"].x)
    test, exposure = scenarios[0].test.targets["structure"].outliers[0], scenarios[0].development.exposure[0]
    assert len({frozenset(edge_set(graph.edges)) for graph in (test.graph, exposure.graph, drawn[0]["structure"])}) == 3


@given(seeds)
def test_spurious_environments_differ_by_one_constant_vector(seed):
    data = dataset()
    scenario = SpuriousShift()(data, SPLITTER, seed)
    (source,), (target,) = scenario.development.train, scenario.test.targets["env9"].outliers
    assert (len(source), len(scenario.test.targets)) == (200, 8)
    assert scenario.development.validation[0].graph.name == "env1"
    assert torch.equal(source.y, target.y)
    assert torch.equal(target.graph.x[:, :5], data.only_source.graph.x)
    difference = (target.graph.x - source.graph.x)[:, 5:]
    assert_close(difference, difference[0].expand(200, 10))
    assert difference.abs().max() > 0


@pytest.mark.parametrize("padding", [0, 20])
def test_normalising_keeps_signs_and_empty_rows(padding):
    x = np.pad(np.array([[3.0, -1.0], [0, 0], [1, 1]]), ((0, 0), (0, padding)))
    result = Preprocess(normalize=True, undirected=False)(Graph.checked(x, np.zeros((2, 0))))
    assert as_dense(result.x)[:, :2].tolist() == [[0.75, -0.25], [0, 0], [0.5, 0.5]]


@given(seeds)
def test_spurious_labels_do_not_collapse_on_positive_features(seed):
    nodes = dataset().only_source
    positive = Dataset.of(Graph(nodes.graph.x + 5, nodes.graph.edges), nodes.y)
    assert SpuriousShift()(positive, SPLITTER, seed).development.train[0].y.bincount().max() < 0.9 * 200
