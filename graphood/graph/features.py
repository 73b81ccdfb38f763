"""Node features, dense or sparse, and what works alike on both."""

from collections.abc import Callable
from itertools import accumulate

import numpy as np
import scipy.sparse
import torch
from torch import Tensor

from graphood.graph.disk import blocks
from graphood.graph.sparse import SparseMatrix

Features = Tensor | SparseMatrix

# Up to this share of non-zero entries the sparse product is the faster one, and about as small.
SPARSE_UP_TO = 0.4
WIDE = 300  # from so many sparse columns on, they are treated as words
CHUNK = 8192  # rows at a time, where a whole array would be a temporary


def as_features(x: np.ndarray | scipy.sparse.sparray) -> Features:
    """An N x d array, in whichever layout multiplies faster."""
    sparse = scipy.sparse.issparse(x)
    counts = [x.size] if sparse else (int(np.count_nonzero(x[rows] != 0)) for rows in blocks(x.shape[0], CHUNK))
    if all(is_sparse(filled, x.shape) for filled in accumulate(counts)):
        return SparseMatrix.from_scipy(x)
    return torch.as_tensor(scipy.sparse.csr_array(x).toarray() if sparse else x, dtype=torch.float32).contiguous()


def is_sparse(filled: int, shape: tuple[int, ...]) -> bool:
    return filled <= SPARSE_UP_TO * shape[0] * shape[1]


def as_array(x: Features) -> np.ndarray | scipy.sparse.csr_array:
    return x.to_scipy() if isinstance(x, SparseMatrix) else x.detach().cpu().numpy()


def as_dense(x: Features) -> Tensor:
    return x.to_dense() if isinstance(x, SparseMatrix) else x


def entrywise(function: Callable[[Tensor], Tensor], x: Features) -> Features:
    """`function` must map 0 to 0."""
    return SparseMatrix(x.pattern, function(x.values)) if isinstance(x, SparseMatrix) else function(x)


def scale_columns(x: Features, scale: Tensor) -> Features:
    return x.scale_columns(scale) if isinstance(x, SparseMatrix) else x * scale


def unit_rows(x: SparseMatrix) -> SparseMatrix:
    return x.scale_rows(row_sums(x, torch.square).clamp(min=1e-30).rsqrt())


def take_rows(x: Features, rows: Tensor) -> Features:
    return x.take_rows(rows) if isinstance(x, SparseMatrix) else x.index_select(0, rows)


def mapped_product(function: Callable[[Tensor], Tensor], x: Features, dense: Tensor) -> Tensor:
    """`function(x) @ dense`, for a function of each entry that maps 0 to 0."""
    if isinstance(x, SparseMatrix):
        return entrywise(function, x) @ dense
    return torch.cat([function(rows) @ dense for rows in x.split(CHUNK)])


def row_sums(x: Features, function: Callable[[Tensor], Tensor]) -> Tensor:
    """Of `function` of each entry. It must map 0 to 0."""
    if isinstance(x, SparseMatrix):
        return SparseMatrix(x.pattern, function(x.values)).row_sums()
    return torch.cat([function(rows).sum(dim=1) for rows in x.split(CHUNK)])


def column_sums(x: Features, function: Callable[[Tensor], Tensor]) -> Tensor:
    if isinstance(x, SparseMatrix):
        return x.pattern.col.bincount(function(x.values), minlength=x.shape[1]).to(x.values.dtype)
    return torch.stack([function(rows).sum(dim=0) for rows in x.split(CHUNK)]).sum(dim=0)


def joined(parts: list[Tensor]) -> Tensor:
    """As `torch.cat`, but a single part is not copied."""
    return parts[0] if len(parts) == 1 else torch.cat(parts)


def row_hashes(x: Features) -> np.ndarray:
    """64 bits a row, equal for equal rows in either layout: a random linear map of the entries' bits."""
    weights = np.random.PCG64(0).random_raw(x.shape[1]) | np.uint64(1)

    def bits(values: np.ndarray) -> np.ndarray:
        whole = (values + np.float32(0)).view(np.uint32).astype(np.uint64)  # adding 0 makes -0 a 0
        return whole ^ (whole >> np.uint64(16))  # or a round number would change only the high bits

    if isinstance(array := as_array(x), np.ndarray):
        return np.concatenate([bits(array[at : at + CHUNK]) @ weights for at in range(0, len(array), CHUNK)]).view(
            np.int64
        )
    sums = np.append(np.uint64(0), (bits(array.data) * weights[array.indices]).cumsum())
    return np.diff(sums[array.indptr]).view(np.int64)
