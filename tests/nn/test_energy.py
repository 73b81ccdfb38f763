import pytest
import torch
from torch.testing import assert_close

from graphood.nn.functional import Propagation
from tests.helpers import dense_adjacency, random_graph


@pytest.mark.parametrize(("isolated", "factor"), [("keep", 1), ("shrink", 0.09)])
def test_propagation_equals_equation_5(isolated, factor):
    graph = random_graph()
    a, values = dense_adjacency(graph.edges), graph.x[:, 0]
    mean = (a / a.sum(1, keepdim=True)).nan_to_num() + torch.diag((a.sum(1) == 0) * float(isolated == "keep"))
    result = Propagation(2, 0.3, isolated)(values, graph.edges)
    assert_close(result, (0.3 * torch.eye(30) + 0.7 * mean).matrix_power(2) @ values)
    assert_close(result[-1], factor * values[-1])
