"""What a user keeps, and `model.ckpt`, the file that holds it."""

from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from pkgutil import iter_modules
from typing import Any, Self
from zipfile import ZipFile, is_zipfile

import numpy as np
import torch
from torch import Tensor

from graphood import detect
from graphood.adapt.summary import Summary
from graphood.data.dataset import Nodes
from graphood.data.preprocess import Preprocess
from graphood.detect.calibration import Calibration
from graphood.detect.detector import Detector
from graphood.errors import GraphoodError, reading
from graphood.graph import Graph
from graphood.metrics import require_finite
from graphood.nn.backbones import Backbone, Forward
from graphood.nn.part import restore
from graphood.run.folder import atomically

FORMAT, VERSION = "graphood model", 1
PARTS = ("preprocess", "backbone", "detector", "calibration")
FACTS = ("class_names", "known", "settings")


@dataclass(frozen=True, eq=False)
class Scores:
    """A model's verdict on every node of a graph, on the CPU."""

    graph: Graph
    logits: Tensor
    score: Tensor
    p_value: Tensor
    flagged: Tensor
    reasons: tuple[str, ...]
    shares: Tensor  # N x reasons
    shifted: bool | None


@dataclass(eq=False)
class Model:
    preprocess: Preprocess
    backbone: Backbone
    detector: Detector
    calibration: Calibration
    class_names: list[str]
    known: dict[str, Tensor | list[str]]  # by graph, the ids of the nodes whose labels were used
    summary: Summary
    settings: dict[str, Any]  # those that it was trained with

    @property
    def device(self) -> torch.device:
        return self.calibration.scores.device

    def to(self, device: torch.device) -> Self:
        for name in PARTS:
            getattr(self, name).to(device).eval()
        return self

    @torch.no_grad()
    def score(self, graph: Graph) -> Scores:
        """`graph` has been through `preprocess`."""
        forward = Forward(self.backbone, graph.to(self.device))
        score, reasons, shares, shifted = self.detector.assess(forward)
        p_value = self.calibration.p_values(require_finite(score, f"the scores on {graph.name}"))
        flagged = self.calibration.flags(p_value)
        return Scores(graph, forward.logits.cpu(), score.cpu(), p_value, flagged, reasons, shares.cpu(), shifted)

    def knows(self, nodes: Nodes) -> Tensor:
        """Which of the nodes had their labels used in fitting."""
        known = np.asarray(self.known.get(nodes.graph.name, []))
        return torch.from_numpy(np.isin(nodes.graph.node_ids[nodes.index.numpy()], known))

    def save(self, path: Path) -> None:
        contents = {"format": FORMAT, "version": VERSION}
        contents |= {name: getattr(self, name).store() for name in PARTS}
        contents |= {name: getattr(self, name) for name in FACTS} | {"summary": vars(self.summary)}
        with atomically(path) as file:
            torch.save(contents, file)

    @classmethod
    def load(cls, path: Path) -> Self:
        for module in iter_modules(detect.__path__):  # a kind is known once its class is imported
            import_module(f"{detect.__name__}.{module.name}")
        contents = _read(path)
        if not isinstance(contents, dict) or contents.get("format") != FORMAT:
            raise GraphoodError(f"checkpoint={path} is not a graphood model")
        with reading(path):
            if contents["version"] > VERSION:
                raise GraphoodError(
                    f"checkpoint={path} has format version {contents['version']}, and this graphood reads up to"
                    f" {VERSION}; upgrade graphood"
                )
            parts, facts = {name: restore(contents[name]) for name in PARTS}, {name: contents[name] for name in FACTS}
            return cls(**parts, **facts, summary=Summary(**contents["summary"]))


def _read(path: Path) -> Any:
    with reading(path), path.open("rb") as file:
        if not is_zipfile(file):
            raise GraphoodError(f"checkpoint={path} is cut off, or is not a graphood model")
        if ZipFile(file).testzip():  # torch checks no checksums, and would load damaged weights
            raise GraphoodError(f"checkpoint={path} is damaged")
    try:
        return torch.load(path, map_location="cpu", weights_only=True)
    except Exception as error:
        raise GraphoodError(f"checkpoint={path} is not a graphood model") from error
