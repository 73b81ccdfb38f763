"""Extremely randomised trees (Geurts et al., 2006). scikit-learn grows them, and plain tensors hold and run them."""

import warnings
from typing import NamedTuple

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

MOST_ROWS = 4000  # that one tree is grown on
LEAST_TRIED = 16  # columns at a split, if the effort allows no more
MOST_ENTRIES = 30_000  # in a tree's leaves, which have one a class
PATHS = 2**17  # that are followed at a time


class Size(NamedTuple):
    """Of a forest."""

    trees: int
    depth: int
    effort: int  # rows times the columns that a split tries


class Forest(nn.Module):
    """The nodes of all trees are numbered together. A leaf is its own child."""

    roots: Tensor
    feature: Tensor
    threshold: Tensor
    children_: Tensor  # left and right in turn
    leaf: Tensor  # a node's row in `shares`
    shares: Tensor  # of the classes
    depth: Tensor

    def __init__(self) -> None:
        super().__init__()
        for name in Forest.__annotations__:
            self.register_buffer(name, torch.empty(0))

    def fit(self, x: Tensor, y: Tensor, classes: int, size: Size) -> Tensor:
        """Returns each row's logits from the trees that were grown without it."""
        from sklearn.ensemble import ExtraTreesClassifier

        rows = min(len(y), MOST_ROWS)
        forest = ExtraTreesClassifier(
            size.trees,
            max_depth=size.depth,
            max_features=min(max(LEAST_TRIED, size.effort // rows), round(0.6 * x.shape[1])),
            min_samples_leaf=max(1 + (rows > size.effort // 50), rows * classes // MOST_ENTRIES),
            bootstrap=True,
            max_samples=rows,
            oob_score=True,
            n_jobs=torch.get_num_threads(),
            random_state=torch.initial_seed() % 2**32,
        )
        with warnings.catch_warnings(action="ignore", category=UserWarning):  # of a row that every tree has seen
            forest.fit(np.asfortranarray(x.cpu().numpy()), y.cpu().numpy())

        def of_all_classes(shares: np.ndarray) -> np.ndarray:
            whole = np.zeros((len(shares), classes), np.float32)
            whole[:, forest.classes_] = shares
            return whole

        trees = [estimator.tree_ for estimator in forest.estimators_]
        sizes = np.array([tree.node_count for tree in trees])
        roots = sizes.cumsum() - sizes
        children = np.concatenate([np.column_stack([tree.children_left, tree.children_right]) for tree in trees])
        is_leaf = children[:, 0] < 0
        children = np.where(children < 0, np.arange(len(children))[:, None], children + roots.repeat(sizes)[:, None])
        arrays = {
            "roots": roots.astype(np.int32),
            "feature": np.concatenate([tree.feature for tree in trees]).clip(min=0).astype(np.int32),
            "threshold": np.concatenate([tree.threshold for tree in trees]).astype(np.float32),
            "children_": children.ravel().astype(np.int32),
            "leaf": (is_leaf.cumsum() - 1).astype(np.int32),
            "shares": of_all_classes(np.concatenate([tree.value[:, 0] for tree in trees])[is_leaf]),
            "depth": np.array(max(tree.max_depth for tree in trees)),
        }
        for name, array in arrays.items():
            setattr(self, name, torch.from_numpy(array).to(x.device))
        return self._logits(torch.from_numpy(of_all_classes(forest.oob_decision_function_)).to(x.device))

    def forward(self, x: Tensor, count: int | None = None) -> Tensor:
        """By the first `count` trees, or by all."""
        roots = self.roots[:count]
        return torch.cat([self._logits(self._votes(rows, roots)) for rows in x.split(PATHS // len(roots))])

    def _votes(self, x: Tensor, roots: Tensor) -> Tensor:
        starts = torch.arange(0, x.numel(), x.shape[1], dtype=torch.int32, device=x.device).repeat(len(roots))
        at, cells = roots.repeat_interleave(len(x)), x.flatten()
        for _ in range(int(self.depth)):
            value = cells.index_select(0, self.feature.index_select(0, at).add_(starts))
            at = self.children_.index_select(0, torch.add(value > self.threshold.index_select(0, at), at, alpha=2))
        return F.embedding_bag(self.leaf.index_select(0, at).view(-1, len(x)).T.contiguous(), self.shares)

    def _logits(self, shares: Tensor) -> Tensor:
        """One more tree is taken to vote for all classes alike."""
        return (shares + 1 / len(self.roots) / shares.shape[1]).log()
