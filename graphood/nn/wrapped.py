"""A user's own trained PyG model, as a backbone."""

import inspect
from copy import deepcopy
from typing import Any

import torch
from torch import Tensor, nn
from torch.overrides import TorchFunctionMode

from graphood.errors import GraphoodError
from graphood.graph import Graph
from graphood.nn.backbones import Backbone
from graphood.nn.logits import Logits, Unsquashing, require_logits


class Wrapped(Backbone, kind="wrapped"):
    """A frozen copy of a network that takes `(x, edge_index, ...)` or a `Data`. Its logits serve as its latents too.

    `inputs` are the `Data`'s further attributes that change its output. None is a file of release 0.2 or earlier,
    whose thresholds were set on the network's output as it came.
    """

    network: nn.Module

    def __init__(self, num_features: int, inputs: list[str] | None = None) -> None:
        super().__init__(num_features)
        self.inputs = inputs

    @classmethod
    @torch.no_grad()
    def around(cls, network: nn.Module, graph: Graph) -> Wrapped:
        """Tries the network on the graph, to find what it reads and what it returns."""
        offered = {*(graph.attributes.names if graph.attributes else ())}
        offered |= set() if graph.edges.weight is None else {"edge_weight"}
        trial = cls(graph.num_features, sorted(offered))._holding(network)
        with torch.random.fork_rng():  # a lazy network draws its weights
            whole = trial._run(graph, offered)
        require_logits(*whole)

        def changes(names: set[str], graph: Graph = graph) -> bool:
            try:
                return not torch.allclose(trial._run(graph, names).values, whole.values, atol=1e-6)
            except GraphoodError:
                return True

        inputs = [name for name in sorted(offered) if changes(offered - {name})]
        spare = graph.attributes.of_edges.get("edge_attr") if graph.attributes and "edge_attr" not in inputs else None
        if spare is not None and spare.numel() == len(graph.edges) and "edge_weight" in trial._parameters_of_forward:
            weighted = graph.on(graph.edges.reweighted(spare.flatten().float()))
            if "edge_weight" not in inputs and changes(offered, weighted):
                raise GraphoodError(
                    "the network takes edge_weight, and the data has edge_attr; rename that, or delete it"
                )
        wrapped = cls(graph.num_features, inputs)
        wrapped.network = trial.network.requires_grad_(False)
        return wrapped.eval()

    @classmethod
    def restore(cls, stored: dict[str, Any], network: nn.Module | None) -> Wrapped:
        if network is None:
            raise GraphoodError("this model wraps your own network; open it with Monitor.load(path, network)")
        wrapped = cls(**stored["arguments"])._holding(network)
        try:
            wrapped.load_state_dict(stored["tensors"])
        except RuntimeError as error:
            raise GraphoodError(f"the network is not the one that was saved: {' '.join(str(error).split())}") from error
        return wrapped.requires_grad_(False)

    def _holding(self, network: nn.Module) -> Wrapped:
        if not isinstance(network, nn.Module):
            raise GraphoodError(f"the network must be a torch module, and is a {type(network).__name__}")
        try:
            with _CopyingResults():
                self.network = deepcopy(network).cpu()
        except Exception as error:
            raise GraphoodError(f"the network cannot be copied: {error}") from error
        for layer in self.network.modules():
            if getattr(layer, "cached", False):  # it would go on using the edges that it first saw
                vars(layer).update({name: None for name in vars(layer) if name.startswith("_cached")}, cached=False)
        return self.eval()

    @property
    def _parameters_of_forward(self) -> dict[str, inspect.Parameter]:
        return dict(inspect.signature(self.network.forward).parameters)

    @property
    def reads_edge_weights(self) -> bool:  # type: ignore[override]
        return "edge_weight" in (*self._parameters_of_forward, *(self.inputs or ()))

    def footprint(self, graph: Graph) -> int:
        return 0  # it cannot be known

    def head(self, hidden: Tensor, graph: Graph) -> Tensor:
        return hidden

    def embed(self, graph: Graph) -> Tensor:
        given = {*(graph.attributes.names if graph.attributes else ())}
        given |= {"edge_weight"} if graph.edges.weight is not None or not len(graph.edges) else set()
        if missing := set(self.inputs or ()) - given:
            raise GraphoodError(f"the network reads {', '.join(sorted(missing))}, which this data lacks")
        logits, squash = self._run(graph, {*(self.inputs or ()), "edge_weight"})
        if self.inputs is None and squash:
            if squash != "log_softmax":
                raise GraphoodError(f"this model's release took the network's {squash} for logits; fit it again")
            logits = logits.log_softmax(dim=1)
        return logits if logits.shape[1] > 1 else torch.cat([-logits, logits], dim=1) / 2

    def _run(self, graph: Graph, names: set[str]) -> Logits:
        data, attributes = graph.to_pyg(), graph.attributes
        kinds = (weight.dtype for weight in self.network.parameters() if weight.is_floating_point())
        floats, numbered = next(kinds, torch.float32), attributes and not attributes.dtype.is_floating_point
        embeds = numbered and any(isinstance(layer, nn.Embedding) for layer in self.network.modules())
        data.x = data.x.round().long() if embeds else data.x.to(floats)
        weighted = "edge_weight" in names and (graph.edges.weight is not None or not len(graph.edges))
        data.edge_weight = graph.edges.weights.to(floats) if weighted else None
        data.update(attributes.on(names, graph.node_ids, graph.edges) if attributes else {})
        try:
            with Unsquashing() as watch:
                output = self._call(data)
        except GraphoodError:
            raise
        except Exception as error:  # the user's code
            raise GraphoodError(f"the network cannot run on this data: {type(error).__name__}: {error}") from error
        if not isinstance(output, Tensor) or not output.is_floating_point() or output.shape[:1] != (graph.num_nodes,):
            raise GraphoodError("the network must return one tensor, with a row of logits a node")
        return watch.logits(output.reshape(graph.num_nodes, -1).float())

    def _call(self, data: Any) -> Any:
        """Arguments after the first two are found by name."""
        named = [one for one in self._parameters_of_forward.values() if "VAR" not in one.kind.name]
        second = named[1] if len(named) > 1 else None
        takes_edges = not named or (second and (second.default is second.empty or second.name == "edge_index"))
        if takes_edges:
            first, others = [data.x, data.edge_index], named[2:]
        else:  # a Data, or the features alone
            first, others = [data.x if named[0].name in ("x", "input") else data], named[1:]
        keywords = {one.name: data[one.name] for one in others if one.name in data}
        if missing := [one.name for one in others if one.default is one.empty and one.name not in keywords]:
            if missing != ["edge_weight"]:
                raise GraphoodError(
                    f"the network's forward needs {', '.join(missing)}; put that in the data, by that name"
                )
            keywords["edge_weight"] = None
        return self.network(*first, **keywords)


class _CopyingResults(TorchFunctionMode):
    """Torch refuses to copy a tensor that a module has kept from its last forward pass."""

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if func is Tensor.__deepcopy__ and not args[0].is_leaf:
            return args[0].detach().clone()
        return func(*args, **(kwargs or {}))
