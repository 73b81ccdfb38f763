"""The same graph, later."""

from dataclasses import replace

from graphood.data.dataset import Dataset, Nodes
from graphood.data.scenario import Scenario
from graphood.data.shifts.domain import DomainShift
from graphood.data.split import Splitter
from graphood.errors import GraphoodError


class TimeShift(DomainShift):
    """Each period is a domain: its own nodes, on the graph as it stood at the period's end."""

    def __call__(self, dataset: Dataset, splitter: Splitter, seed: int) -> Scenario:
        source, time, periods = dataset.only_source, dataset.time, dataset.periods
        if time is None or periods is None:
            raise GraphoodError("shift=time needs a data set whose nodes have a time")

        def during(period: list[int]) -> Nodes:
            first, last = period
            name = str(last) if first == last else f"{first}-{last}"
            so_far = time <= last
            if not (so_far & (time >= first)).any():
                raise GraphoodError(f"dataset.periods: {source.graph.name} has no nodes in {name}")
            return Nodes.of(source.graph.subgraph(so_far, name), source.y[so_far])[time[so_far] >= first]

        domains = replace(
            dataset,
            sources=(during(periods.source),),
            validation=(during(periods.validation),),
            targets=tuple(during(period) for period in periods.targets),
        )
        return super().__call__(domains, splitter, seed)
