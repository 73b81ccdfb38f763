"""The data as it is."""

from graphood.data.dataset import Dataset
from graphood.data.scenario import Development, Scenario, Test, stream
from graphood.data.split import Splitter


class NoShift:
    """Splits the nodes, and makes no target."""

    def __call__(self, dataset: Dataset, splitter: Splitter, seed: int) -> Scenario:
        split = splitter.by_node(dataset.sources, dataset.public_split, stream(seed, "split"))
        return Scenario.of(dataset, split, {}, exposure=())

    def unsplit(self, dataset: Dataset) -> Scenario:
        """For a model that is already trained: every node is held out, and none needs a label."""
        everything = (*dataset.sources, *dataset.validation, *(n for group in dataset.targets.values() for n in group))
        return Scenario(Development((), (), (), (), dataset.class_names, dataset.metric), Test(everything, {}))
