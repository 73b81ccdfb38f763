"""Sparse matrices in CSR form, with a fast product and gradients that stay sparse."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
import scipy.sparse
import torch
import torch.nn.functional as F
from torch import Tensor

from graphood.errors import GraphoodError
from graphood.graph import disk
from graphood.graph.rows import by_rows, sharing

MANY_ENTRIES = 4_000_000  # from here on, memory counts for more than the time to rebuild an array
ROWS = 2**16  # at a time, of a large matrix


@dataclass(frozen=True, eq=False)
class Pattern:
    """Where a matrix has entries. Matrices that differ only in their values share one."""

    crow: Tensor
    col: Tensor
    shape: tuple[int, int]

    def __post_init__(self) -> None:
        if len(self.col) >= 2**31:
            raise GraphoodError(f"{len(self.col):,} edges or non-zero features are more than 32-bit offsets can count")

    @classmethod
    def sort(cls, row: Tensor, col: Tensor, shape: tuple[int, int]) -> tuple[Pattern, Tensor]:
        """The pattern of unordered entries, and the order in which it holds them."""
        row, col = row.int().contiguous(), col.int().contiguous()
        if row.is_cpu and disk.scratch.get():
            return cls._sort_on_disk(row.numpy(), col, shape)
        if row.is_cpu:  # SciPy's transpose is a counting sort, in a third of the time and memory of torch's
            arrays = (col.numpy(), row.numpy(), np.arange(len(row) + 1, dtype=np.int32))
            by_row = scipy.sparse.csr_array(arrays, shape=(len(row), shape[0])).tocsc()
            crow, col, order = (torch.from_numpy(a).int() for a in (by_row.indptr, by_row.data, by_row.indices))
            return cls(crow, col, shape), order
        row, order = row.sort(stable=True)
        crow = torch.searchsorted(row, torch.arange(shape[0] + 1, dtype=row.dtype, device=row.device), out_int32=True)
        return cls(crow, col[order], shape), order.int()

    @classmethod
    def _sort_on_disk(cls, row: np.ndarray, col: Tensor, shape: tuple[int, int]) -> tuple[Pattern, Tensor]:
        """NumPy sorts in place, so each entry's row and position go into one number."""
        keys = disk.empty(row.shape, np.int64)
        for block in disk.blocks(len(row)):
            keys[block] = row[block].astype(np.int64) << 32 | np.arange(block.start, block.stop)
        keys.sort()
        crow = torch.from_numpy(keys.searchsorted(np.arange(shape[0] + 1) << 32)).int()
        order = torch.from_numpy(keys).int()
        return cls(crow, col.index_select(0, order), shape), order

    @property
    def row(self) -> Tensor:
        return self._kept_rows if len(self.col) < MANY_ENTRIES else self._rows()

    def _rows(self) -> Tensor:
        if len(self.col) < MANY_ENTRIES or self.shape[0] <= ROWS:
            return torch.repeat_interleave(self.crow.diff(), output_size=len(self.col))
        rows = torch.empty_like(self.col)
        for block in disk.blocks(self.shape[0], ROWS):
            crow = self.crow[block.start : block.stop + 1]
            rows[crow[0] : crow[-1]] = torch.repeat_interleave(crow.diff()).add_(block.start)
        return rows

    _kept_rows = cached_property(_rows)

    @cached_property
    def transposed(self) -> tuple[Pattern, Tensor]:
        return self.sort(self.col, self.row, (self.shape[1], self.shape[0]))

    def sampled_product(self, left: Tensor, right: Tensor) -> Tensor:
        """The entries of `left @ right.T` that lie in the pattern."""
        return _SampledProduct.apply(left, right, self)


@dataclass(frozen=True, eq=False)
class SparseMatrix:
    """Stands in for a dense matrix on the left of `@`. Repeated entries add up."""

    pattern: Pattern
    values: Tensor

    @classmethod
    def from_scipy(cls, matrix: scipy.sparse.sparray) -> Self:
        csr = scipy.sparse.csr_array(matrix)
        crow, col = (torch.as_tensor(index, dtype=torch.int32) for index in (csr.indptr, csr.indices))
        return cls(Pattern(crow, col, csr.shape), torch.as_tensor(csr.data, dtype=torch.float32))

    def to_scipy(self) -> scipy.sparse.csr_array:
        arrays = (self.values.detach().contiguous(), self.pattern.col, self.pattern.crow)
        return scipy.sparse.csr_array(tuple(array.cpu().numpy() for array in arrays), shape=self.shape)

    def to_dense(self) -> Tensor:
        where = (self.pattern.row, self.pattern.col)
        return self.values.new_zeros(self.shape).index_put(where, self.values, accumulate=True)

    def to(self, device: torch.device) -> SparseMatrix:
        pattern = Pattern(self.pattern.crow.to(device), self.pattern.col.to(device), self.shape)
        return SparseMatrix(pattern, self.values.to(device))

    @property
    def shape(self) -> tuple[int, int]:
        return self.pattern.shape

    @cached_property
    def T(self) -> SparseMatrix:
        """The transpose, for backward passes: no gradient flows through it."""
        pattern, order = self.pattern.transposed
        return SparseMatrix(pattern, self.values.detach().index_select(0, order))

    def __matmul__(self, dense: Tensor) -> Tensor:
        if torch.is_grad_enabled() and (dense.requires_grad or self.values.requires_grad):
            return _Product.apply(self.values, dense, self)
        return _product(self, dense)

    def take_rows(self, rows: Tensor) -> SparseMatrix:
        return self.from_scipy(self.to_scipy()[rows.cpu().numpy()]).to(self.values.device)

    def slice_rows(self, rows: slice) -> SparseMatrix:
        crow = self.pattern.crow[rows.start : rows.stop + 1]
        entries = slice(int(crow[0]), int(crow[-1]))
        pattern = Pattern(crow - crow[0], self.pattern.col[entries], (len(crow) - 1, self.shape[1]))
        return SparseMatrix(pattern, self.values[entries])

    def row_sums(self) -> Tensor:
        return (self @ self.values.new_ones(self.shape[1], 1)).squeeze(1)

    def scale_rows(self, scale: Tensor) -> SparseMatrix:
        return self._scaled(lambda pattern, rows: scale[rows].index_select(0, pattern.row))

    def scale_columns(self, scale: Tensor) -> SparseMatrix:
        return self._scaled(lambda pattern, _: scale.index_select(0, pattern.col))

    def _scaled(self, factors: Callable[[Pattern, slice], Tensor]) -> SparseMatrix:
        """`factors` has one for each entry of some rows. A large matrix needs no array but the result."""
        if len(self.values) < MANY_ENTRIES or self.values.requires_grad:
            return SparseMatrix(self.pattern, self.values * factors(self.pattern, slice(None)))
        values, crow = self.values.new_empty(len(self.values)), self.pattern.crow
        for rows in disk.blocks(self.shape[0], ROWS):
            part = self.slice_rows(rows)
            values[crow[rows.start] : crow[rows.stop]] = part.values * factors(part.pattern, rows)
        return SparseMatrix(self.pattern, values)


def _product(matrix: SparseMatrix, dense: Tensor) -> Tensor:
    if not (disk.scratch.get() or sharing.get()):
        return _bags(matrix, dense)
    dense = dense.detach().contiguous()
    return by_rows(lambda rows: _bags(matrix.slice_rows(rows), dense), matrix.shape[0], ROWS)


def _bags(matrix: SparseMatrix, dense: Tensor) -> Tensor:
    # A weighted bag of embeddings is a CSR product, and on the CPU 2-3 times faster than torch's own.
    return F.embedding_bag(
        matrix.pattern.col,
        dense.detach().contiguous(),
        matrix.pattern.crow,
        mode="sum",
        per_sample_weights=matrix.values.detach().contiguous(),
        include_last_offset=True,
    )


def _sampled_product(pattern: Pattern, left: Tensor, right: Tensor) -> Tensor:
    # Torch's CSR kernels refuse more entries than a dense matrix has, and Apple's GPUs have no such kernels.
    if len(pattern.col) > len(left) * len(right) or left.is_mps:
        return (left[pattern.row] * right[pattern.col]).sum(dim=1)
    zeros = left.new_zeros(len(pattern.col))  # beta=0 still passes on NaN, so `empty` will not do
    mask = torch.sparse_csr_tensor(pattern.crow, pattern.col, zeros, pattern.shape, check_invariants=False)
    return torch.sparse.sampled_addmm(mask, left.contiguous(), right.contiguous().T, beta=0).values()


class _Product(torch.autograd.Function):
    """Torch's own backward transposes on every call, and builds an N x N array for the values."""

    @staticmethod
    def forward(ctx: Any, values: Tensor, dense: Tensor, matrix: SparseMatrix) -> Tensor:
        ctx.matrix = matrix
        ctx.save_for_backward(dense if values.requires_grad else None)
        return _product(matrix, dense)

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, Tensor | None, None]:
        (dense,) = ctx.saved_tensors
        to_values = _sampled_product(ctx.matrix.pattern, grad, dense) if ctx.needs_input_grad[0] else None
        to_dense = _product(ctx.matrix.T, grad) if ctx.needs_input_grad[1] else None
        return to_values, to_dense, None


class _SampledProduct(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, left: Tensor, right: Tensor, pattern: Pattern) -> Tensor:
        ctx.pattern = pattern
        ctx.save_for_backward(left, right)
        return _sampled_product(pattern, left, right)

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor, Tensor, None]:
        left, right = ctx.saved_tensors
        matrix = SparseMatrix(ctx.pattern, grad.contiguous())
        return _product(matrix, right), _product(matrix.T, left), None
