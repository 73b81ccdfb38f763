"""Graphs for Lightning's `Trainer`."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import torch
from lightning.pytorch import LightningDataModule
from torch.utils.data import DataLoader

from graphood.data.dataset import Dataset, Nodes
from graphood.data.sampling import Batches, Sampling
from graphood.data.scenario import Development, Scenario, Shift, Target, Test, stream
from graphood.data.shifts.none import NoShift
from graphood.data.sources.pyg import Pyg
from graphood.data.split import Splitter
from graphood.graph import Graph


class Measured(NamedTuple):
    """The batch of a validation or test step."""

    nodes: Sequence[Nodes]
    metric: str
    targets: Mapping[str, Target]


class GraphDataModule(LightningDataModule):
    """One graph's nodes, split for training, validation and testing.

    `data` is a PyG `Data`, whose masks are used if it has them; one of our sources, such as `Synthetic`; or a
    `Development` or `Graph` that is ready. A `shift` adds shifted targets to the test. An adapter's module trains on
    the whole graph, and never gets its labels. Each loader has one batch, so an epoch is one round.
    """

    def __init__(
        self,
        data: Any,
        shift: Shift | None = None,
        split: Splitter | None = None,
        sampling: Sampling | None = None,
        seed: int = 0,
        data_dir: Path | str = "data",
    ) -> None:
        super().__init__()
        self.data, self.shift, self.split = data, shift or NoShift(), split or Splitter()
        self.sampling, self.seed, self.data_dir = sampling or Sampling(), seed, Path(data_dir)
        self.batches: Batches | None = None
        self.taken = 0  # batches, before a restart

    @cached_property
    def dataset(self) -> Dataset:
        source = self.data if hasattr(type(self.data), "load") else Pyg(lambda: self.data)
        return source.load(self.data_dir, stream(self.seed, "dataset"))

    @cached_property
    def scenario(self) -> Scenario:
        if isinstance(self.data, Development):
            return Scenario(self.data, Test((), {}))
        return self.shift(self.dataset, self.split, self.seed)

    @property
    def development(self) -> Development:
        return self.scenario.development

    @property
    def graphs(self) -> list[Graph]:
        if isinstance(self.data, Graph):
            return [self.data]
        return [
            nodes.graph for nodes in (self.data.train if isinstance(self.data, Development) else self.dataset.sources)
        ]

    @property
    def has_labels(self) -> bool:
        if isinstance(self.data, Graph | Development):
            return isinstance(self.data, Development)
        return any(len(nodes.labelled()) for nodes in self.dataset.sources)

    def setup(self, stage: str) -> None:
        self.taken, self.batches = 0, None
        if self.has_labels and self._module.takes_labels:  # before any inference mode
            _ = self.scenario

    def train_dataloader(self) -> DataLoader[Any]:
        if not self._module.takes_labels:
            return _loader([self.graphs[0].to(self._device)])
        assert self.trainer
        ranks = self.trainer.world_size
        self.batches = self.sampling.batches(self.development, self._module.takes_samples, ranks, self.seed)
        self.batches.taken = self.taken
        return _loader([self.batches.on(self._device, self.trainer.global_rank, ranks)])

    def val_dataloader(self) -> Any:
        return self._measured("validation") if self.has_labels else []

    def test_dataloader(self) -> Any:
        return self._measured("test") if self.has_labels else []

    def predict_dataloader(self) -> DataLoader[Any]:
        with torch.inference_mode(False):
            return _loader([graph.to(self._device) for graph in self.graphs])

    def transfer_batch_to_device(self, batch: Any, device: torch.device, dataloader_idx: int) -> Any:
        return batch  # a graph keeps its copy on the device

    def state_dict(self) -> dict[str, Any]:
        return {"taken": self.batches.taken if self.batches else self.taken}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self.taken = state["taken"]

    def _measured(self, part: str) -> DataLoader[Any]:
        with torch.inference_mode(False):
            if self._module.takes_labels:
                development, test = self.development, self.scenario.test
                group, targets = (test.held_out, test.targets) if part == "test" else (development.validation, {})
                metric = development.metric
            else:  # nothing was trained on these labels, so with no mask all count
                nodes, masks = self.dataset.only_source, self.dataset.public_split
                group, targets, metric = (nodes[masks[part]] if part in masks else nodes,), {}, self.dataset.metric
            return _loader([Measured([nodes.to(self._device) for nodes in group], metric, targets)])

    @property
    def _module(self) -> Any:
        assert self.trainer
        return self.trainer.lightning_module

    @property
    def _device(self) -> torch.device:
        assert self.trainer
        return self.trainer.strategy.root_device


def _loader(batches: Any) -> DataLoader[Any]:
    # Without a generator of its own, a loader would draw from the seeded global one.
    return DataLoader(batches, batch_size=None, collate_fn=lambda batch: batch, generator=torch.Generator())
