"""Other graphs of the same kind."""

from dataclasses import replace

from graphood.data.dataset import Dataset
from graphood.data.scenario import Scenario, Target, stream
from graphood.data.split import Split, Splitter
from graphood.errors import GraphoodError


class DomainShift:
    """Train on the data set's sources and test on its targets. Its validation graphs are also the exposure."""

    def __call__(self, dataset: Dataset, splitter: Splitter, seed: int) -> Scenario:
        if dataset.domains:
            source, *others = (dataset.only_source.induced(keep, name) for name, keep in dataset.domains.items())
            dataset = replace(dataset, sources=(source,), targets={nodes.graph.name: (nodes,) for nodes in others})
        if not dataset.targets:
            raise GraphoodError("shift=domain needs a data set of several graphs; with dataset=csv, set dataset.domain")
        split = domain_split(dataset, splitter, seed)
        targets = {name: Target(graphs, split.test) for name, graphs in dataset.targets.items()}
        return replace(Scenario.of(dataset, split, targets, dataset.validation), spare=split.test)


def domain_split(dataset: Dataset, splitter: Splitter, seed: int) -> Split:
    if splitter.whole_graphs and dataset.validation:
        return splitter.by_graph(dataset.sources, dataset.validation, stream(seed, "split"))
    return splitter.by_node(dataset.sources, {}, stream(seed, "split"))
