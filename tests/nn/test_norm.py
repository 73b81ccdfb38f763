import pytest
import torch
from torch.testing import assert_close

from graphood.nn.norm import BatchNorm


def test_it_equals_torchs():
    rows, grad, results = torch.randn(50, 6, requires_grad=True) * 3 + 1, torch.randn(50, 6), []
    for norm in (BatchNorm(6), torch.nn.BatchNorm1d(6)):
        norm.weight.data, norm.bias.data = torch.linspace(-1, 2, 6), torch.arange(6.0)
        output = norm(rows)
        gradients = torch.autograd.grad(output, [rows, *norm.parameters()], grad)
        results.append((output, gradients, norm.running_mean, norm.running_var, norm.eval()(rows)))
    assert_close(*results)


def test_only_the_typical_rows_give_statistics():
    rows, grad = torch.randn(50, 6, requires_grad=True), torch.randn(50, 6)
    expected = (rows - rows[:9].mean(0)) / (rows[:9].var(0, correction=0) + 1e-5).sqrt()
    assert_close(
        *((one, torch.autograd.grad(one, rows, grad)) for one in (BatchNorm(6)(rows, 9), expected)),
        atol=1e-4,
        rtol=1e-4,
    )


@pytest.mark.parametrize("width", [32, 64])
def test_it_does_not_depend_on_the_number_of_threads(width):
    rows, grad, results = torch.randn(5001, width, requires_grad=True), torch.randn(5001, width), []
    before = torch.get_num_threads()
    for threads in (1, 2, 5):
        torch.set_num_threads(threads)
        output = BatchNorm(width)(rows)
        results.append((output, torch.autograd.grad(output, rows, grad)))
    torch.set_num_threads(before)
    assert_close(results[:-1], results[1:], atol=0, rtol=0)
