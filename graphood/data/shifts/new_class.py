"""A class that arrives after training."""

from dataclasses import dataclass

import torch

from graphood.data.dataset import Dataset
from graphood.data.scenario import Scenario, Target, stream
from graphood.data.split import Splitter
from graphood.errors import GraphoodError
from graphood.options import Share


@dataclass
class NewClassShift:
    """The source graph lacks the nodes of one random class. The target has a `fraction` of them, with their edges."""

    fraction: Share = 1.0

    def __call__(self, dataset: Dataset, splitter: Splitter, seed: int) -> Scenario:
        whole, rng = dataset.only_source, stream(seed, "new class")
        classes = whole.labelled().y.unique()
        if len(classes) < 3:
            raise GraphoodError(f"shift=new_class needs three classes, and {whole.graph.name} has {len(classes)}")
        old = whole.y != rng.choice(classes.numpy())
        new = rng.permutation(whole.index[~old].numpy())
        present = old.index_fill(0, torch.from_numpy(new[: max(1, round(self.fraction * len(new)))]), True)

        source = whole.induced(old, whole.graph.name)
        split = splitter.by_node([source], {}, stream(seed, "split"))
        later = whole.induced(present, "new_class")
        arrived, stayed = later[~old[present]], later[old[present]]
        target = Target((arrived,), tuple(stayed[nodes.index] for nodes in split.test))
        return Scenario.of(dataset, split, {"new_class": target}, exposure=())
