"""A user's own trained PyG model, as a backbone."""

import inspect
from copy import deepcopy
from dataclasses import replace
from typing import Any

import torch
from torch import Tensor, nn

from graphood.edges import Edges
from graphood.errors import GraphoodError
from graphood.features import Features, as_dense
from graphood.graph import Graph
from graphood.nn.backbones import Backbone
from graphood.nn.part import Part


class Wrapped(Backbone, kind="wrapped"):
    """A frozen copy of a network that takes `(x, edge_index)` or a `Data`. Its logits serve as its latents too."""

    network: nn.Module

    def __init__(self, num_features: int) -> None:
        Part.__init__(self)
        self.num_features = num_features

    @classmethod
    def around(cls, network: nn.Module, num_features: int) -> Wrapped:
        wrapped = cls(num_features)
        wrapped.network = deepcopy(network).cpu().requires_grad_(False)
        for layer in wrapped.network.modules():
            if getattr(layer, "cached", False):  # it would go on using the edges that it first saw
                vars(layer).update({name: None for name in vars(layer) if name.startswith("_cached")}, cached=False)
        return wrapped.eval()

    @classmethod
    def restore(cls, stored: dict[str, Any], network: nn.Module | None) -> Wrapped:
        if network is None:
            raise GraphoodError("this model wraps your own network; open it with Monitor.load(path, network)")
        wrapped = cls.around(network, **stored["arguments"])
        wrapped.load_state_dict(stored["tensors"])
        return wrapped

    @property
    def reads_edge_weights(self) -> bool:  # type: ignore[override]
        return "edge_weight" in inspect.signature(self.network.forward).parameters

    def footprint(self, graph: Graph) -> int:
        return 0  # it cannot be known

    def project(self, x: Features) -> Tensor:
        """The network hides its first map, so the features stand in for their projection."""
        return as_dense(x)

    def project_back(self, gradient: Tensor) -> Tensor:
        return gradient

    def embed_projected(self, projected: Tensor, edges: Edges) -> Tensor:
        return self.embed(Graph(projected, edges))

    def embed(self, graph: Graph) -> Tensor:
        data, parameters = graph.to_pyg(), inspect.signature(self.network.forward).parameters
        if len(parameters) == 1:
            logits = self.network(data)
        else:
            weights = {"edge_weight": data.edge_weight} if self.reads_edge_weights else {}
            logits = self.network(data.x, data.edge_index, **weights)
        if not isinstance(logits, Tensor) or len(logits) != graph.num_nodes:
            raise GraphoodError("the network must return one row of logits a node")
        logits = logits.reshape(graph.num_nodes, -1).float()
        return logits if logits.shape[1] > 1 else torch.cat([-logits, logits], dim=1) / 2

    def embed_affine(self, graph: Graph, scale: Tensor, offset: Tensor) -> Tensor:
        return self.embed(replace(graph, x=as_dense(graph.x) * scale + offset))

    def head(self, hidden: Tensor, graph: Graph) -> Tensor:
        return hidden
