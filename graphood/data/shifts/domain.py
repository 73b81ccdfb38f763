"""Other graphs of the same kind."""

from dataclasses import replace

from graphood.data.dataset import Dataset
from graphood.data.scenario import Scenario, Target, stream
from graphood.data.split import Splitter
from graphood.errors import GraphoodError


class DomainShift:
    """Train on the data set's sources and test on its targets. Its validation graphs are also the exposure."""

    def __call__(self, dataset: Dataset, splitter: Splitter, seed: int) -> Scenario:
        if dataset.domains:
            source, *others = (dataset.only_source.induced(keep, name) for name, keep in dataset.domains.items())
            dataset = replace(dataset, sources=(source,), targets={nodes.graph.name: (nodes,) for nodes in others})
        if not dataset.targets:
            raise GraphoodError("shift=domain needs a data set of several graphs; with dataset=csv, set dataset.domain")
        if splitter.whole_graphs and dataset.validation:
            split = splitter.by_graph(dataset.sources, dataset.validation, stream(seed, "split"))
        else:
            split = splitter.by_node(dataset.sources, {}, stream(seed, "split"))
        targets = {name: Target(graphs, split.test) for name, graphs in dataset.targets.items()}
        return Scenario.of(dataset, split, targets, dataset.validation)
