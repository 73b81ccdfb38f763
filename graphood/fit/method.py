"""What every way to train a backbone has in common."""

from copy import deepcopy
from typing import Any

import torch
from torch import Tensor, nn

from graphood.data.module import GraphDataModule, Measured
from graphood.data.pooling import pooled_metric
from graphood.data.scenario import Development
from graphood.data.sources.pyg import as_graph
from graphood.errors import GraphoodError
from graphood.fit.stepwise import Prediction, Scheduler, Stepwise
from graphood.graph import Graph
from graphood.metrics import detection_metrics
from graphood.nn.backbones import Backbone, Forward
from graphood.nn.functional import energy, frozen


class Method(Stepwise):
    """Trains a backbone, and perhaps its detector, on `Batches`. `notes` are shown beside the results.

    Calling it on a graph gives the logits. With no `detector`, a node's score is its energy.
    """

    takes_labels = True
    needs_exposure = False
    needs_target = False  # whether it trains on the unlabelled target graph, which it then gets as its exposure nodes
    takes_samples = True
    trains_detector = True
    passes = 1  # of the backbone that a step holds at once

    def __init__(
        self, backbone: Backbone, detector: nn.Module | None, rounds: int, scheduler: Scheduler | None = None
    ) -> None:
        super().__init__(rounds, scheduler)
        self.backbone, self.detector = backbone, detector
        self.takes_samples &= backbone.takes_samples
        self.notes: list[str] = []
        self._prepared, self._fitted = False, list[Any]()  # in a list, so that the copy is no submodule

    def forward(self, graph: Any) -> Tensor:
        return self.backbone(as_graph(graph).to(self.device))

    def check(self, development: Development) -> None:
        """Refuse, before any training, data that lacks what the method needs."""

    def attach(self, development: Development) -> None:
        """Make any weights whose shape follows from the data."""

    def energies(self) -> tuple[dict[str, Tensor], dict[str, float]]:
        """Named energies of training nodes, and named thresholds, to draw after fitting."""
        return {}, {}

    def prepare(self, development: Development) -> None:
        if (expected := self.backbone.num_features) != development.num_features:
            raise GraphoodError(f"the backbone takes {expected} features, and the data has {development.num_features}")
        if not self._prepared:
            self.attach(development)
        self._prepared = True

    def setup(self, stage: str) -> None:
        super().setup(stage)
        if stage == "fit":
            self.check(self._data.development)
            self.prepare(self._data.development)

    def on_test_start(self) -> None:
        """A copy is fitted, because fitting changes the shapes that a checkpoint must match."""
        with self.evaluating():
            self._fitted = [detector := deepcopy(self.detector)]
            if detector is not None and hasattr(detector, "fit") and self._data.has_labels:
                detector.fit(self.backbone, self._data.development.to(self.device))  # type: ignore[operator]

    on_predict_start = on_test_start

    def predict_step(self, graph: Graph) -> Prediction:
        with self.evaluating():
            forward, (detector,) = Forward(self.backbone, graph), self._fitted
            return Prediction(forward.logits, energy(forward.logits) if detector is None else detector.score(forward))

    def test_step(self, batch: Measured) -> None:
        """Also logs `test/TARGET/auroc` and its like, for each shifted target."""
        super().test_step(batch)
        for name, target in batch.targets.items():
            scores = (
                torch.cat([self.predict_step(n.graph.to(self.device))[1][n.index] for n in group]).cpu()  # type: ignore[index]
                for group in (target.inliers, target.outliers)
            )
            figures = detection_metrics(*scores)
            self.log_dict({f"test/{name}/{key}": figure for key, figure in figures.items()}, batch_size=1)

    def validation_score(self, development: Development) -> float:
        self.share_statistics()
        with frozen(self.backbone):
            outputs = [(self.backbone(nodes.graph), nodes) for nodes in development.validation]
        return pooled_metric(development.metric, outputs) or 0.0

    def share_statistics(self) -> None:
        """BatchNorm's statistics differ between processes, and all must validate, and so choose, alike."""
        if torch.distributed.is_initialized() and self.trainer.world_size > 1:
            for buffer in self.backbone.buffers():
                torch.distributed.broadcast(buffer, src=0)

    @property
    def _data(self) -> GraphDataModule:
        if not isinstance(data := getattr(self.trainer, "datamodule", None), GraphDataModule):
            raise GraphoodError(f"{type(self).__name__} needs datamodule=GraphDataModule(data)")
        return data
