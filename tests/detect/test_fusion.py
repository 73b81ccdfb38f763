from dataclasses import replace

import numpy as np
import pytest
import scipy.sparse
import torch
from torch.testing import assert_close

from graphood.config.compose import compose_job
from graphood.data.shifts.covariate import FAULTS
from graphood.detect.fusion.mixture import normal_scores, outlying, proportions
from graphood.graph import Graph
from graphood.graph.edges import Edges
from graphood.jobs.preparation import fit, prepare
from graphood.metrics import auroc
from graphood.nn.backbones import Forward
from graphood.nn.subspace import Subspace
from tests.helpers import random_graph

GRAPH = ["dataset=synthetic", "dataset.num_nodes=3000", "dataset.num_features=24", "dataset.separation=4"]


@pytest.fixture(scope="module")
def fitted(tmp_path_factory):
    overrides = [*GRAPH, "method=fusion", "method.epochs=40", "split.validation=0.3", "logger=none"]
    job = compose_job("train", overrides, tmp_path_factory.mktemp("run"))
    prepared = prepare(job)
    return fit(job, prepared).model, prepared.scenario.test.held_out[0]


def test_the_subspace_is_that_of_the_dense_formula():
    graph, mask = random_graph(nodes=60, edges=200, features=12), torch.arange(60) % 5 > 0
    graph = replace(graph, x=graph.x * (graph.x > 0.7))
    sparse, subspace = Graph.checked(scipy.sparse.csr_array(graph.x.numpy()), graph.edges.index), Subspace(3)
    subspace.fit([sparse], [mask], torch.Generator().manual_seed(0))
    variance, smooth = graph.x[mask].var(dim=0, correction=0), graph.edges.symmetric().to_dense()
    weighted = (graph.x - graph.x[mask].mean(dim=0)) * (variance + 0.1 * variance.mean()) ** -0.25
    expected = weighted @ torch.linalg.svd(smooth @ smooth @ (mask[:, None] * weighted)).Vh[:3].T
    cosines = torch.cosine_similarity(subspace(sparse).flip(1), expected, dim=0)
    assert_close(cosines.abs(), torch.ones(3))


def test_normal_scores_keep_the_order_and_make_the_reference_normal():
    reference = torch.randn(4000, generator=torch.Generator().manual_seed(0)).exp()
    scores = normal_scores(reference, reference)
    assert scores.quantile(torch.tensor([0.16, 0.5, 0.84])).tolist() == pytest.approx([-1, 0, 1], abs=0.15)
    for known in (reference, torch.zeros(9)):
        assert (normal_scores(torch.logspace(-2, 6, 50), known).diff() > 0).all()


def test_the_mixture_finds_the_signal_and_the_share_and_is_not_fooled_by_spread():
    z = torch.randn(20_000, 3, generator=torch.Generator().manual_seed(0))
    some = z + torch.tensor([0, 1, 0]) * (torch.arange(20_000) < 4000)[:, None]
    assert proportions(some, steps=300).tolist() == pytest.approx([0, 0.2, 0], abs=0.025)
    z[:800, 0] += 6
    z[:, 1] = 3 * z[:, 1] + 4
    assert outlying(z).tolist() == pytest.approx([0.04, 0, 0], abs=0.01)


@pytest.mark.parametrize(
    ("kind", "reason"), [("swap", "unlike its neighbours"), ("blank", "values are unusual"), ("spam", "edges")]
)
@pytest.mark.parametrize("count", [30, 300])
def test_scattered_faults_are_found_named_and_raise_no_general_alarm(fitted, kind, reason, count):
    model, nodes = fitted
    changed, others = nodes.index[:count], nodes.index[count:]
    scores = model.score(graph := FAULTS[kind](nodes.graph, changed, np.random.default_rng(0)))
    assert auroc(scores.score[others], scores.score[changed]) > 0.88
    assert scores.flagged[others].float().mean() < 0.08
    assert not scores.shifted
    with torch.no_grad():
        _, reasons, shares, *_ = model.detector.assess(Forward(model.backbone, graph))
    assert reason in reasons[shares[changed].sum(dim=0).argmax()]
    assert_close(shares.sum(dim=1), torch.ones(3000))


@pytest.mark.parametrize("kind", ["swap", "offset", "rewire"])
def test_a_shifted_graph_is_found_and_a_clean_one_is_not(fitted, kind):
    model, nodes = fitted
    clean = model.score(nodes.graph)
    shifted = model.score(FAULTS[kind](nodes.graph, torch.arange(3000), np.random.default_rng(0)))
    assert (clean.shifted, shifted.shifted) == (False, True)
    assert 0.025 < clean.flagged[nodes.index].float().mean() < 0.08
    assert auroc(clean.score[nodes.index], shifted.score) > 0.97


def test_the_order_of_the_nodes_changes_no_score(fitted):
    model, nodes = fitted
    graph, order = nodes.graph, torch.randperm(3000)
    shuffled = Graph(graph.x[order], Edges(order.argsort()[graph.edges.index], 3000))
    assert_close(model.score(shuffled).score, model.score(graph).score[order], atol=2e-3, rtol=0)


def test_new_nodes_are_not_flagged_for_being_new(job):
    """With many rare features, a subspace memorises the nodes that it is fitted on."""
    training = job(*GRAPH, "method=fusion", "method.epochs=20", "split.validation=0.3", "shift=none")
    whole = training.dataset.load(None, np.random.default_rng(0))
    rare = scipy.sparse.random_array((3000, 3000), density=0.005, rng=0).sign() * 5
    x = scipy.sparse.hstack([whole.only_source.graph.x.numpy(), rare])
    nodes, old = whole.only_source.on(Graph.checked(x, whole.only_source.graph.edges.index)), torch.arange(3000) < 2500
    training.dataset.load = lambda *_: replace(whole, sources=(nodes.induced(old, "old"),))
    assert fit(training, prepare(training)).model.score(nodes.graph).flagged[~old].float().mean() < 0.09
