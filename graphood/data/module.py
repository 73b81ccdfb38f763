"""Graphs for Lightning's `Trainer`."""

from typing import Any

import torch
from lightning.pytorch import LightningDataModule
from torch.utils.data import DataLoader

from graphood.data.sampling import Batches
from graphood.graph import Graph


class EveryRound(LightningDataModule):
    """Hands one object, a `Batches` or a `Graph`, to each round's training step, on the trainer's device."""

    def __init__(self, item: Batches | Graph) -> None:
        super().__init__()
        self.item = item

    def train_dataloader(self) -> DataLoader[Any]:
        item, trainer = self.item, self.trainer
        assert trainer is not None
        device = trainer.strategy.root_device
        placed: Any = (
            item.to(device) if isinstance(item, Graph) else item.on(device, trainer.global_rank, trainer.world_size)
        )
        # Without a generator of its own, a loader would draw from the seeded global one.
        return DataLoader([placed], batch_size=None, collate_fn=lambda item: item, generator=torch.Generator())  # type: ignore[arg-type]

    def transfer_batch_to_device(self, batch: Any, device: torch.device, dataloader_idx: int) -> Any:
        return batch

    def state_dict(self) -> dict[str, Any]:
        return {"taken": self.item.taken} if isinstance(self.item, Batches) else {}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        vars(self.item).update(state)
