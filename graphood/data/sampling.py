"""Where training draws its batches. A whole graph is the case of one batch."""

from collections.abc import Iterator
from itertools import cycle, islice
from typing import Any

import torch
from lightning.pytorch import LightningDataModule
from torch.utils.data import DataLoader

from graphood.data.dataset import Nodes
from graphood.data.scenario import Development
from graphood.graph import Graph


class Batches:
    """An endless stream of training batches, and the development data that they come from.

    A training step receives the stream and takes what it needs, because a GNN step can cost less than
    one turn of Lightning's loop.
    """

    def __init__(self, development: Development) -> None:
        self.development = development
        self.per_epoch = len(development.train)
        self._stream = cycle(development.train)

    def take(self, count: int) -> Iterator[Nodes]:
        return islice(self._stream, count)

    def to(self, device: torch.device) -> "Batches":
        return Batches(self.development.to(device))


class EveryRound(LightningDataModule):
    """Hands one object, a `Batches` or a `Graph`, to each round's training step, on the trainer's device."""

    def __init__(self, item: Batches | Graph) -> None:
        super().__init__()
        self.item = item

    def train_dataloader(self) -> DataLoader[Any]:
        items: Any = [self.item.to(self.trainer.strategy.root_device) if self.trainer else self.item]
        # Without a generator of its own, a loader would draw from the seeded global one.
        return DataLoader(items, batch_size=None, collate_fn=lambda item: item, generator=torch.Generator())

    def transfer_batch_to_device(self, batch: Any, device: torch.device, dataloader_idx: int) -> Any:
        return batch
