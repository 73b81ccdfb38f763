"""What all kinds of column have in common. Each is fitted once, and its fields are stored in `model.ckpt`."""

from dataclasses import dataclass, field
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
from scipy.sparse import csr_array

from graphood.data.tables.table import Cells

KINDS: dict[str, type[Column]] = {}


class Encoded(NamedTuple):
    """A column's features, with a row a node."""

    features: list[np.ndarray] | csr_array  # dense columns, or a sparse block
    blank: np.ndarray
    unseen: np.ndarray | None = None  # a mask of the cells that training never saw the like of


@dataclass
class Column:
    """`parse` turns cells into the values that `fit` and `encode` take. `fit` sees only the `rows` of the source."""

    kind: ClassVar[str]
    name: str
    blank_share: float | None = field(default=None, kw_only=True)  # in training, if it is known

    def __init_subclass__(cls) -> None:
        KINDS[cls.kind] = cls

    @staticmethod
    def parse(cells: Cells) -> Any:
        raise NotImplementedError

    @classmethod
    def fit(cls, name: str, values: Any, rows: np.ndarray) -> Self:
        raise NotImplementedError

    def read(self, cells: Cells) -> Any:
        """`parse`, for a fitted column."""
        return self.parse(cells)

    def encode(self, values: Any) -> Encoded:
        raise NotImplementedError

    @property
    def width(self) -> int:
        raise NotImplementedError

    @property
    def tells_nothing(self) -> bool:
        return self.blank_share == 1
