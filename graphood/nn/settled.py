"""Passes over a large source graph, which all that follows training would else repeat."""

from collections.abc import Callable, Iterable
from weakref import WeakKeyDictionary

import torch
from torch import Tensor, nn

from graphood.graph import Graph

_results: WeakKeyDictionary[Graph, dict[nn.Module, Tensor | None]] = WeakKeyDictionary()


def settle(module: nn.Module, graphs: Iterable[Graph]) -> None:
    """From now on the module does not change, so its result on each of these graphs may be kept."""
    for graph in graphs:
        if graph.is_large:
            _results.setdefault(graph, {})[module] = None


def once(module: nn.Module, graph: Graph, compute: Callable[[], Tensor]) -> Tensor:
    if module not in (results := _results.get(graph, {})) or torch.is_grad_enabled() or module.training:
        return compute()
    if (result := results[module]) is None:
        result = results[module] = compute()
    return result.clone()
