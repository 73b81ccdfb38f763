from dataclasses import replace

import pytest
import scipy.sparse
import torch
from torch.testing import assert_close

from graphood.graph.sparse import SparseMatrix
from graphood.nn.backbones import GPR
from graphood.nn.part import restore
from tests.helpers import choices, random_graph


@pytest.fixture(params=choices("backbone"))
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
