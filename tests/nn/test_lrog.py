import pytest
import torch
import torch.nn.functional as F
from torch.testing import assert_close

from graphood.nn.lrog import LROG


@pytest.mark.parametrize(("heads", "residual"), [(1, False), (2, True)])
def test_lrog_starts_at_zero_and_equals_equation_6(heads, residual):
    torch.manual_seed(0)
    x, hidden, lrog = torch.randn(20, 12), torch.randn(20, 5), LROG(20, 12, 5, 7, 4, heads, residual)
    assert not lrog(x, [hidden])[0].to_dense().any()
    for parameter in lrog.parameters():
        torch.nn.init.normal_(parameter, std=0.5)
    q, k, v = x @ lrog.query, lrog.key_nodes @ (hidden @ lrog.key), lrog.value_nodes @ (hidden @ lrog.value)
    by_head = zip(*(part[None].chunk(heads, dim=2) for part in (q, k, v)), strict=True)
    attended = torch.cat([F.scaled_dot_product_attention(*head)[0] for head in by_head], dim=1)
    expected = lrog.inner(attended + residual * q).relu() @ lrog.outer[:-1] + lrog.outer[-1]
    (offset,) = lrog(x, [hidden])
    assert_close(offset.to_dense(), expected)
    assert_close(offset.row_sums(), expected.sum(1))
    assert_close(offset.singular_values(), torch.linalg.svdvals(expected)[:5], atol=1e-4, rtol=1e-4)
