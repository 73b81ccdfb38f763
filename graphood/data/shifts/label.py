"""Classes that training never sees."""

from graphood.data.dataset import UNKNOWN, Dataset
from graphood.data.scenario import Scenario, Target, stream
from graphood.data.split import Splitter
from graphood.errors import GraphoodError
from graphood.options import Count


class LabelShift:
    """Classes below `threshold` are outliers, that class is for exposure, and those above are trained on.

    The default is half the classes and at most 4, which gives the benchmark's 3 on Cora and 4 on Photo and
    Coauthor-CS. If only one class would be left to train on, there is no exposure class.
    """

    def __init__(self, threshold: Count | None = None) -> None:
        self.threshold = threshold

    def __call__(self, dataset: Dataset, splitter: Splitter, seed: int) -> Scenario:
        source, num_classes = dataset.only_source, len(dataset.class_names)
        threshold = self.threshold or min(num_classes // 2, 4)
        if threshold > num_classes - 2:
            raise GraphoodError(
                f"shift=label with shift.threshold={threshold} leaves fewer than two of the"
                f" {num_classes} classes of {source.graph.name} to train on"
            )
        first_known = min(threshold + 1, num_classes - 2)
        split = splitter.by_node([source[source.y >= first_known]], dataset.public_split, stream(seed, "split"))
        outliers = source[(source.y != UNKNOWN) & (source.y < threshold)]
        exposure = source[(source.y >= threshold) & (source.y < first_known)]
        return Scenario.of(dataset, split, {"label": Target((outliers,), split.test)}, [exposure])
