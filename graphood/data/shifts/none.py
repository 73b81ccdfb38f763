"""The data as it is."""

from dataclasses import replace

import torch

from graphood.data.dataset import Dataset
from graphood.data.scenario import Development, Scenario, Test, stream
from graphood.data.split import Splitter


class NoShift:
    """Splits the nodes, and makes no target."""

    def __call__(self, dataset: Dataset, splitter: Splitter, seed: int) -> Scenario:
        split = splitter.by_node(dataset.sources, dataset.public_split, stream(seed, "split"))
        spare = split.test
        if splitter.public and dataset.public_split:  # a mask of test nodes is kept for testing
            nodes = dataset.only_source.labelled()
            spare = (nodes[~torch.isin(nodes.index, torch.cat(list(dataset.public_split.values())))],)
            spare = spare if "train" in dataset.public_split else ()
        return replace(Scenario.of(dataset, split, {}, exposure=()), spare=spare)

    def unsplit(self, dataset: Dataset) -> Scenario:
        """For a model that is already trained: every node is held out, and none needs a label."""
        everything = (*dataset.sources, *dataset.validation, *(n for group in dataset.targets.values() for n in group))
        return Scenario(Development((), (), (), (), dataset.class_names, dataset.metric), Test(everything, {}))
