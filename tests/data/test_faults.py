import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse.csgraph import connected_components
from torch.testing import assert_close

from graphood.data.shifts.covariate import FAULTS, CovariateShift
from graphood.data.shifts.edge_faults import EDGE_FAULTS
from graphood.data.shifts.feature_faults import FEATURE_FAULTS
from graphood.data.shifts.new_class import NewClassShift
from graphood.data.sources.synthetic import Synthetic
from graphood.data.split import Splitter
from graphood.errors import GraphoodError
from graphood.graph.features import as_dense
from tests.helpers import edge_set

seeds = st.integers(0, 2**32 - 1)
SPLITTER = Splitter(0.1, 0.1, 0.5, public=True, whole_graphs=True)


def dataset(nodes=200):
    return Synthetic(nodes, 8, 20, 4, 0.8, 2.0).load(None, np.random.default_rng(0))


def damaged(kind, nodes, seed=0, size=200):
    graph = dataset(size).only_source.graph
    return graph, FAULTS[kind](graph, nodes, np.random.default_rng(seed))


@given(seeds, st.sampled_from(sorted(FEATURE_FAULTS)))
def test_a_feature_fault_changes_its_nodes_and_nothing_else(seed, kind):
    before, after = damaged(kind, torch.arange(40, 0, -2), seed)
    changed = (as_dense(after.x) != before.x).any(dim=1).nonzero().flatten().tolist()
    assert set(changed) <= set(range(2, 41, 2))
    assert len(changed) >= 17
    assert after.edges is before.edges


@given(seeds, st.sampled_from(sorted(EDGE_FAULTS)))
def test_an_edge_fault_touches_only_its_nodes_and_keeps_edges_in_pairs(seed, kind):
    before, after = damaged(kind, torch.arange(20), seed)
    edges, differing = edge_set(after.edges), edge_set(after.edges) ^ edge_set(before.edges)
    assert differing
    assert all(min(edge) < 20 for edge in differing)
    assert edges == {(b, a) for a, b in edges}


def test_the_covariate_kinds_have_their_stated_sizes():
    def change(kind):
        before, after = damaged(kind, torch.arange(2000), size=2000)
        return before.x, as_dense(after.x), len(after.edges) / len(before.edges)

    x, moved, _ = change("offset")
    assert_close(moved - x, (moved - x)[:1].expand_as(x))
    assert (change("noise")[1] - x).std().item() == pytest.approx(2 * x.std().item(), rel=0.02)
    assert_close(change("scale")[1], 0.3 * x)
    assert (change("mask")[1] == 0).float().mean() == pytest.approx(0.7, abs=0.01)
    assert [change(kind)[2] for kind in ("drop", "rewire")] == pytest.approx([0.5, 1], abs=0.02)


@given(seeds)
def test_populations_are_induced_and_give_no_credit_for_known_nodes(seed):
    data = dataset(400)
    scenario = CovariateShift(["proportion", "ball", "region+scale"])(data, SPLITTER, seed)
    (train,), targets = scenario.development.train, {k: t.outliers[0] for k, t in scenario.test.targets.items()}
    assert len(targets) == 8
    for nodes in targets.values():
        ids = nodes.graph.node_ids[nodes.labelled().index]
        assert torch.equal(nodes.labelled().y, data.only_source.y[ids])
        assert not np.isin(ids, train.index).any()
    assert (len(targets["ball 1"]), len(targets["region+scale 1"])) == (300, 160)
    assert connected_components(targets["ball 1"].graph.edges.adjacency().to_scipy())[0] <= 2
    counts = data.only_source.y[targets["proportion 1"].graph.node_ids].bincount(minlength=4).sort().values
    assert counts[1] < 30 < counts[2] == 100


@given(seeds)
def test_a_new_class_is_absent_from_the_source(seed):
    scenario = NewClassShift(0.2)(dataset(), SPLITTER, seed)
    (train,), target = scenario.development.train, scenario.test.targets["new_class"]
    (arrived,), (stayed,), (held_out,) = target.outliers, target.inliers, scenario.test.held_out
    assert (train.graph.num_nodes, len(arrived), len(arrived.y.unique())) == (150, 10, 1)
    assert not np.isin(arrived.graph.node_ids[arrived.index], train.graph.node_ids).any()
    assert np.array_equal(stayed.graph.node_ids[stayed.index], held_out.graph.node_ids[held_out.index])


@pytest.mark.parametrize(("kinds", "fraction"), [(["ofset"], 1), (["ball+"], 1), (["ball"], 0.5)])
def test_impossible_kinds_are_refused(kinds, fraction):
    with pytest.raises(GraphoodError, match=r"shift\.kinds"):
        CovariateShift(kinds, fraction)
