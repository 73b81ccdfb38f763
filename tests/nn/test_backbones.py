from dataclasses import replace

import pytest
import scipy.sparse
import torch
from torch import nn
from torch.testing import assert_close

from graphood.graph.sparse import SparseMatrix
from graphood.nn.backbones import GPR, Backbone
from graphood.nn.layers import GCNLayer
from graphood.nn.part import restore
from graphood.nn.pyg import GIN
from graphood.testing import check_backbone
from tests.helpers import SMALL, backbones, needs_pyg_layers, random_graph


@pytest.fixture(params=backbones())
def backbone(request, job):
    return job(f"backbone={request.param}", "backbone.hidden=16").backbone(6, 3).eval()


def test_sparse_features_and_a_stored_copy_give_the_same_logits(backbone):
    graph = random_graph()
    sparse = replace(graph, x=SparseMatrix.from_scipy(scipy.sparse.csr_array(graph.x.numpy())))
    assert backbone.embed(graph).shape == (30, backbone.width)
    assert_close(backbone(sparse), backbone(graph))
    assert torch.equal(restore(backbone.store())(graph), backbone(graph))


def test_gpr_equals_its_dense_formula():
    graph, model = random_graph(), GPR(6, 3, hidden=8)
    torch.nn.init.normal_(model.last.bias)
    z = (graph.x @ model.first.layer.weight).relu() @ model.last.weight + model.last.bias
    s, shares = graph.edges.symmetric().to_dense(), [0.1 * 0.9**k for k in range(10)] + [0.9**10]
    assert_close(model(graph), sum(share * s.matrix_power(k) @ z for k, share in enumerate(shares)))


@needs_pyg_layers
@pytest.mark.parametrize("name", ["gin", "gatv2", "gcn2"])
def test_a_backbone_of_pygs_layers_keeps_its_promises(name):
    check_backbone(f"backbone={name}")


@needs_pyg_layers
def test_a_backbone_that_follows_dropped_edges_is_caught_and_goat_still_drops_them(monkeypatch):
    monkeypatch.setattr("graphood.nn.pyg.links", lambda graph: graph.edges.index)
    with pytest.raises(AssertionError, match="edges of weight 0"):
        check_backbone("backbone=gin")
    graph, backbone = random_graph(), GIN(6, 3).eval()
    view = graph.edges.thinned(0.5)
    assert_close(backbone.embed_projected(graph.x, graph.on(view)), backbone.embed(graph.on(view.present())))


def test_a_constructor_that_names_its_layers_keeps_the_shortcuts():
    backbone = Backbone(
        6, lambda inputs: GCNLayer(inputs, 8), lambda inputs: GCNLayer(inputs, 3), nn.Tanh(), 2, True, 0
    )
    assert (backbone.project(random_graph().x).shape, backbone.takes_samples) == ((30, 8), True)


@needs_pyg_layers
@pytest.mark.parametrize("method", ["degem", "eerm", "gebm", "gkde", "nodesafe", "odin"])
def test_methods_that_reach_into_a_backbone_take_pygs_layers(job, method):
    run = job(*SMALL, "backbone=gin", f"method={method}", "method.epochs=1", "shift=label", "plots=none")
    assert 0 < run.run()["mean"]["auroc"] < 1
