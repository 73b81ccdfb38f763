"""The same graph, later."""

from dataclasses import replace

from graphood.data.dataset import Dataset, Nodes
from graphood.data.scenario import Scenario
from graphood.data.shifts.domain import DomainShift
from graphood.data.split import Splitter
from graphood.errors import GraphoodError


class TimeShift:
    """Each period is a domain: its own nodes on the graph as it stood at its end, or one graph a time step."""

    def __call__(self, dataset: Dataset, splitter: Splitter, seed: int) -> Scenario:
        source, time, periods = dataset.only_source, dataset.time, dataset.periods
        if time is None or periods is None:
            raise GraphoodError(
                "shift=time needs a data set whose nodes have a time; with dataset=csv, set dataset.time"
            )

        def during(period: list[int]) -> tuple[Nodes, ...]:
            so_far = time <= period[1]
            within = so_far & (time >= period[0])
            if not within.any():
                raise GraphoodError(f"dataset.periods: {source.graph.name} has no nodes in {periods.name(period)}")
            if periods.snapshots:
                return tuple(source.induced(time == step, str(step)) for step in time[within].unique().tolist())
            return (source.induced(so_far, periods.name(period))[within[so_far]],)

        targets = {periods.name(period): during(period) for period in periods.targets}
        validation = during(periods.validation) if periods.validation else ()
        domains = replace(dataset, sources=during(periods.source), validation=validation, targets=targets)
        return DomainShift()(domains, splitter, seed)
