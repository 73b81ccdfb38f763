"""A graph's features as the committee's members read them."""

from dataclasses import dataclass
from functools import cached_property

import torch
from torch import Tensor, nn

from graphood.adapt.adapter import Correction
from graphood.graph import Graph
from graphood.graph.features import WIDE, as_dense, column_sums, mapped_product
from graphood.graph.sparse import SparseMatrix

RANK = 40  # directions of the wide columns, for the trees
LEAST_SIZE = 30  # narrow columns are scaled as if there were at least so many


class Inputs(nn.Module):
    """Many sparse columns, such as words, are wide: they are weighted by rarity, in rows of length 1.

    The others are narrow, and are standardised.
    """

    rarity: Tensor  # of each column; 0 for a narrow one. Empty if none is wide
    directions: Tensor
    narrow: Tensor  # their numbers
    scale: Tensor
    mean: Tensor

    def __init__(self) -> None:
        super().__init__()
        for name in Inputs.__annotations__:
            self.register_buffer(name, torch.empty(0))

    def fit(self, graph: Graph) -> None:
        parts = (lambda x: (x != 0).float(), torch.positive, torch.square, torch.abs)
        share, mean, square, size = (column_sums(graph.x, part) / graph.num_nodes for part in parts)
        wide = (share < 0.5) & ((share < 0.5).sum() > WIDE)
        self.narrow = (~wide).nonzero().flatten()
        variance = (square - mean**2).clamp(min=0)[self.narrow]
        binary, varies = (square == share)[self.narrow], variance > 1e-6 * square[self.narrow]
        scale = torch.where(binary, 1, variance.rsqrt()).masked_fill(~varies, 0)
        self.mean, self.scale = mean[self.narrow], scale / (variance @ scale**2).clamp(min=LEAST_SIZE).sqrt()
        if wide.any():
            weight = (1 - (share + 1 / graph.num_nodes).log()).sqrt() * share / size.clamp(min=1e-30)
            self.rarity = weight * wide
            self.directions = self._leading(View(self, graph))

    def _leading(self, view: View) -> Tensor:
        rng = torch.Generator().manual_seed(0)
        directions = torch.randn(len(self.rarity), RANK + 10, generator=rng, device="cpu").to(self.rarity.device)
        for _ in range(3):
            back = self.rarity[:, None] * (view.graph.x.T @ view.wide(directions).div_(view.lengths))
            directions = torch.linalg.qr(back).Q
        projected = view.wide(directions)
        return directions @ torch.linalg.eigh(projected.T @ projected).eigenvectors[:, -RANK:]


@dataclass(frozen=True, eq=False)
class View:
    """Of one graph. Sparse features stay sparse under a `correction`."""

    inputs: Inputs
    graph: Graph
    correction: Correction | None = None

    @property
    def is_wide(self) -> bool:
        return len(self.inputs.rarity) > 0

    @property
    def width(self) -> int:
        return len(self.inputs.narrow) + len(self.inputs.rarity)

    def __matmul__(self, weights: Tensor) -> Tensor:
        """`weights` has a row for each narrow column, and then those for the wide ones."""
        narrow, wide = weights.split([len(self.inputs.narrow), len(self.inputs.rarity)])
        return self.narrow @ narrow + self.wide(wide) if self.is_wide else self.narrow @ narrow

    @cached_property
    def narrow(self) -> Tensor:
        inputs, x = self.inputs, self.graph.x
        if self.is_wide and isinstance(x, SparseMatrix):
            x = SparseMatrix.from_scipy(x.to_scipy()[:, inputs.narrow.cpu().numpy()]).to(self.graph.device)
        elif self.is_wide:
            x = as_dense(x)[:, inputs.narrow]
        scale, offset = (part[inputs.narrow] for part in self._affine)
        return torch.addcmul((offset - inputs.mean) * inputs.scale, as_dense(x), scale * inputs.scale)

    def wide(self, weights: Tensor) -> Tensor:
        scale, offset = self._wide_affine
        product = self.graph.x @ (scale[:, None] * weights)
        return (product + offset @ weights if self.correction else product) / self.lengths

    @cached_property
    def lengths(self) -> Tensor:
        x, (scale, offset) = self.graph.x, self._wide_affine
        squares = mapped_product(torch.square, x, scale[:, None] ** 2) + x @ (2 * scale * offset)[:, None]
        return (squares + offset @ offset).clamp(min=1e-12).sqrt()

    @cached_property
    def few(self) -> Tensor:
        """The narrow columns, and the wide ones' leading directions."""
        return torch.cat([self.narrow, self.wide(self.inputs.directions)], dim=1) if self.is_wide else self.narrow

    @cached_property
    def degree(self) -> Tensor:
        return self.graph.edges.adjacency().row_sums()[:, None]

    def around(self, values: Tensor) -> Tensor:
        """The mean over a node and its neighbours."""
        return (self.graph.edges.mean() @ values).lerp(values, 1 / (1 + self.degree))

    @property
    def _affine(self) -> tuple[Tensor, Tensor]:
        ones = torch.ones(self.graph.num_features, device=self.graph.device)
        return (self.correction.scale, self.correction.offset) if self.correction else (ones, 0 * ones)

    @cached_property
    def _wide_affine(self) -> tuple[Tensor, Tensor]:
        scale, offset = self._affine
        return scale * self.inputs.rarity, offset * self.inputs.rarity
