"""The rival detectors' sparse and factored formulas, against small dense ones."""

import math
from dataclasses import replace

import numpy as np
import pytest
import torch
import torch.nn.functional as F
from scipy.sparse.csgraph import shortest_path
from torch.testing import assert_close

from graphood.data.dataset import Nodes
from graphood.data.scenario import Development
from graphood.detect.degem import HopsLayer
from graphood.detect.gebm import Gebm
from graphood.detect.gkde import kernel_prior
from graphood.detect.gpn import RadialFlows
from graphood.detect.grasp import Grasp, identities
from graphood.detect.mahalanobis import Mahalanobis
from graphood.detect.margins import Margins
from graphood.detect.msp import doubt
from graphood.detect.nodesafe import Evenness
from graphood.detect.odin import Odin
from graphood.detect.oe import Uniformity
from graphood.fit.term import Side, Step
from graphood.graph import Graph
from graphood.graph.edges import Edges
from graphood.nn.backbones import GCN, Forward
from tests.helpers import SMALL, dense_adjacency, random_graph


@pytest.fixture
def fitted():
    """A pass over a graph, and development data whose training nodes are not the first rows and lack class 0."""
    torch.manual_seed(0)
    graph = random_graph(nodes=80, edges=200)
    nodes = Nodes.of(graph, 1 + torch.arange(80) % 2)
    backbone = GCN(6, 3, hidden=5).eval().requires_grad_(False)
    return Forward(backbone, graph), Development((nodes[30:60],), (nodes[60:66],), (), (), ("a", "b", "c"), "accuracy")


def test_doubt_ranks_as_the_largest_probability_and_does_not_saturate():
    logits = torch.randn(50, 4)
    assert_close((-doubt(logits)).sigmoid(), logits.softmax(1).amax(1))
    assert doubt(torch.tensor([[40.0, 0], [50, 0]])).tolist() == [-40, -50]


def test_odin(fitted):
    forward, _ = fitted
    x = forward.graph.x.clone().requires_grad_()
    logits = forward.backbone(replace(forward.graph, x=x)) / 5
    F.cross_entropy(logits, logits.argmax(1)).backward()
    moved = forward.backbone(replace(forward.graph, x=x.detach() - 0.1 * x.grad.sign())) / 5
    assert_close(Odin(5, 0.1).score(forward), doubt(moved))


def test_mahalanobis(fitted):
    forward, development = fitted
    (detector := Mahalanobis()).fit(forward.backbone, development)
    (train,), hidden = development.train, forward.hidden
    means = {c: hidden[train.index[train.y == c]].mean(0) for c in (1, 2)}
    residuals = hidden[train.index] - torch.stack([means[c] for c in train.y.tolist()])
    precision = torch.linalg.pinv(residuals.T @ residuals / 30)
    expected = torch.stack([((hidden - m) @ precision * (hidden - m)).sum(1) for m in means.values()]).amin(0)
    assert_close(detector.score(forward), expected, rtol=1e-3, atol=1e-3)


def test_grasp(fitted):
    forward, development = fitted
    (detector := Grasp(8, 0.05, 0.5, 1.001)).fit(forward.backbone, development)
    adjacency, s = dense_adjacency(forward.graph.edges.undirected()), forward.logits.softmax(1).amax(1)
    known, others = torch.arange(30, 66), torch.cat([torch.arange(30), torch.arange(66, 80)])
    ranked = others[s[others].argsort()]
    ratio = adjacency[:, ranked[-2:]].sum(1) / (adjacency[:, ranked[:2]].sum(1) + 1)
    joined = known[ratio[known].argsort(descending=True, stable=True)[:18]]
    extra = torch.zeros(80, 80).index_put((joined[:, None], joined), torch.tensor(1.0))
    s[known] = 1
    for _ in range(8):
        s = (adjacency + 1.001 * extra) @ s / (adjacency + extra).sum(1).clamp(min=1)
        s[known] = s[known].clamp(min=1)
    assert_close(detector.score(forward), -s)
    other = Forward(forward.backbone, replace(forward.graph, x=forward.graph.x + 1))
    assert (detector.score(other) > -1).all()  # the same ids with other features are not known


def test_gebm(fitted):
    forward, development = fitted
    (detector := Gebm(1.0, 10, 0.5)).fit(forward.backbone, development)
    (train,), graph = development.train, forward.graph
    groups = [forward.hidden[train.index[train.y == c]] for c in (1, 2)]

    def distances(hidden):
        return torch.stack([((hidden - g.mean(0)) ** 2 / (g.var(0, correction=0) + 1e-6)).sum(1) for g in groups], 1)

    shares = torch.tensor([0.025, 0.975])
    (m0, m1), (z0, z1) = (
        v.quantile(shares, 0, interpolation="lower") for v in (distances(forward.hidden), forward.logits[:, 1:])
    )
    alone = Forward(forward.backbone, Graph(graph.x, Edges(torch.zeros(2, 0, dtype=torch.long), 80)))
    g = alone.logits[:, 1:] - z0 - (distances(alone.hidden) - m0) * (z1 - z0) / (m1 - m0)
    walk = torch.linalg.matrix_power((torch.eye(80) + F.normalize(graph.edges.looped().to_dense(), p=1)) / 2, 10)
    expected = -g.logsumexp(1) - (walk @ g).logsumexp(1) - walk @ g.logsumexp(1)
    assert_close(detector.score(forward), expected, rtol=1e-3, atol=1e-3)


def test_the_kernel_prior_reads_only_the_training_labels(fitted):
    (train,) = fitted[1].train
    hops = shortest_path(dense_adjacency(train.graph.edges).T.contiguous().numpy(), unweighted=True)[train.index]
    kernel = torch.from_numpy(np.exp(-(hops**2) / 2) / math.sqrt(2 * math.pi)).float()
    assert_close(kernel_prior(train, 3), 1 + kernel.T @ F.one_hot(train.y, 3).float())


def test_radial_flows_give_the_density_of_the_explicit_maps():
    torch.manual_seed(0)
    flows, points = RadialFlows(2, 3, 4), torch.randn(5, 4)

    def mapped(u, label):
        for centre, a, b in zip(
            flows.centres[label], F.softplus(flows.a[label]), F.softplus(flows.b[label]), strict=True
        ):
            u = u + (b - a) * (u - centre) / (a + (u - centre).norm())
        return u

    def density(u, label):
        jacobian = torch.autograd.functional.jacobian(lambda u: mapped(u, label), u)
        return torch.distributions.Normal(0, 1).log_prob(mapped(u, label)).sum() + jacobian.logdet()

    assert_close(flows(points), torch.stack([torch.stack([density(u, c) for c in (0, 1)]) for u in points]))


def test_degems_hops():
    graph, layer = random_graph(), HopsLayer(6, 4, hops=2)
    edges = graph.edges.undirected()
    scale = dense_adjacency(edges).sum(1).clamp(min=1).rsqrt()
    step = torch.eye(30) / 2 + scale[:, None] * dense_adjacency(edges) * scale
    hops = [torch.linalg.matrix_power(step, k) @ graph.x @ w for k, w in enumerate(layer.weight.chunk(3, dim=1))]
    assert_close(layer(graph.x, edges), torch.cat([F.normalize(hop) for hop in hops], dim=1))


def test_the_loss_terms(fitted):
    forward, _ = fitted
    step = Step(Side(forward, torch.arange(10)), Side(forward, torch.arange(40, 70)), epoch=30, progress=0.1)
    inside, outside = forward.logits[:10], forward.logits[40:70]
    assert_close(Uniformity(0.5)(step), 0.5 * (outside.logsumexp(1) - outside.mean(1)).mean())
    hinges = (5 - inside.logsumexp(1)).relu().square().mean() + (outside.logsumexp(1) - 1).relu().square().mean()
    assert_close(Margins(0.1, -5, -1, 0, 0.5, "keep")(step), 0.1 * hinges)
    lengths, sums = inside.norm(dim=1), inside.sum(1)
    assert_close(Evenness(2, 0.25, 21, 31, False)(step), 1.5 * lengths.var() / lengths.mean())
    assert_close(Evenness(2, 1, 21, 21, False)(step), 2 * sums.var() / sums.mean().abs())


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["method=oe", "shift=none"], "exposure nodes"),
        (["method=gpn", "backbone=sage"], "its own network"),
        (["method=gkde", "sampling.mode=neighbours"], "whole graphs"),
        (["method=gkde", "method.epochs=many"], "method.epochs=many"),
        (["method=oe", "method.terms.exposure.weight=-1"], "method.terms.exposure.weight=-1"),
        (["method=dann"], "graphood adapt"),
    ],
)
def test_what_cannot_work_is_refused_before_training(refused, arguments, cause):
    assert cause in refused(*SMALL, *arguments)


def test_grasp_knows_a_node_whose_features_were_rounded_otherwise():
    graph = random_graph()
    rounded, changed = (replace(graph, x=x) for x in (graph.x.nextafter(graph.x + 1), 1.01 * graph.x))
    same, other = ((identities(one, 12) == identities(graph, 12)).float().mean() for one in (rounded, changed))
    assert (same > 0.95, other) == (True, 0)
