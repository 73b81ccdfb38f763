"""Graphs in MATLAB files."""

from pathlib import Path

import numpy as np
import scipy.io
import scipy.sparse

from graphood.errors import reading


def read_mat(path: Path, adjacency: str, *others: str) -> list[np.ndarray]:
    """The edge index of the matrix named `adjacency`, then the other named arrays as they are stored."""
    with reading(path), path.open("rb") as file:
        arrays = scipy.io.loadmat(file, variable_names=[adjacency, *others], spmatrix=False)
        links = scipy.sparse.csc_array(arrays[adjacency])
        links.check_format(full_check=True)
        return [np.stack(links.nonzero()), *(arrays[name] for name in others)]
