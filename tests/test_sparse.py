import torch
from hypothesis import given
from hypothesis import strategies as st
from torch.testing import assert_close

from graphood.graph.sparse import Pattern, SparseMatrix


def random_pattern(seed, rows, columns, entries):
    torch.manual_seed(seed)
    return Pattern.sort(torch.randint(rows, (entries,)), torch.randint(columns, (entries,)), (rows, columns))[0]


patterns = st.builds(random_pattern, st.integers(0, 999), st.integers(1, 12), st.integers(1, 12), st.integers(0, 40))


def assert_same_values_and_gradients(ours, dense, inputs):
    assert_close(ours, dense)
    upstream = torch.randn_like(dense)
    assert_close(torch.autograd.grad(ours, inputs, upstream), torch.autograd.grad(dense, inputs, upstream))


@given(patterns)
def test_product_equals_the_dense_one(pattern):
    values = torch.randn(len(pattern.col), requires_grad=True)
    dense = torch.randn(pattern.shape[1], 3, requires_grad=True)
    matrix = SparseMatrix(pattern, values)
    assert_same_values_and_gradients(matrix @ dense, matrix.to_dense() @ dense, [values, dense])


@given(patterns)
def test_sampled_product_equals_the_dense_one(pattern):
    left, right = (torch.randn(size, 3, requires_grad=True) for size in pattern.shape)
    expected = (left @ right.T)[pattern.row, pattern.col]
    assert_same_values_and_gradients(pattern.sampled_product(left, right), expected, [left, right])


@given(patterns)
def test_transpose_and_scipy_round_trip(pattern):
    matrix = SparseMatrix(pattern, torch.randn(len(pattern.col)))
    assert_close(matrix.T.to_dense(), matrix.to_dense().T)
    assert_close(SparseMatrix.from_scipy(matrix.to_scipy()).to_dense(), torch.from_numpy(matrix.to_scipy().toarray()))


def test_the_gradient_of_the_values_needs_no_square_array():
    size = 1_000_000  # a dense one would take 4 TB
    values = torch.ones(10, requires_grad=True)
    pattern, _ = Pattern.sort(torch.arange(10), torch.arange(10), (size, size))
    (SparseMatrix(pattern, values) @ torch.full((size, 2), 3.0)).sum().backward()
    assert values.grad.tolist() == [6.0] * 10
