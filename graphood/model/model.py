"""What a user keeps, and `model.ckpt`, the file that holds it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from importlib import import_module
from pathlib import Path
from pkgutil import walk_packages
from typing import Any, Self
from zipfile import ZipFile, is_zipfile

import numpy as np
import pandas as pd
import torch
from torch import Tensor, nn

from graphood import detect, fit
from graphood.adapt.summary import Summary
from graphood.data.preprocess import Preprocess
from graphood.data.tables.quantities import Age, Date
from graphood.data.tables.schema import Schema
from graphood.detect.detector import Detector
from graphood.detect.threshold import Calibration
from graphood.errors import GraphoodError, reading
from graphood.graph import Graph
from graphood.graph.features import scale_columns
from graphood.metrics import require_finite
from graphood.model.known import Known
from graphood.model.migrations import MIGRATIONS
from graphood.nn.backbones import Backbone, Forward
from graphood.nn.part import restore
from graphood.nn.storage import save_tensors
from graphood.nn.wrapped import Wrapped
from graphood.trust.scores import Scores

FORMAT, VERSION = "graphood model", 3
PARTS = ("preprocess", "backbone", "detector", "calibration")
FACTS = ("class_names", "labelled", "settings")


@dataclass(eq=False)
class Model:
    preprocess: Preprocess
    backbone: Backbone
    detector: Detector
    calibration: Calibration
    class_names: list[str]
    known: Known
    labelled: int  # how many nodes had labels, test nodes included
    summary: Summary
    settings: dict[str, Any]  # those that it was trained with
    schema: Schema | None = None  # if that was on tables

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
        forward, watched = self.passes(graph)
        score, reasons, shares, shifted = self.detector.assess(watched)
        score = self.calibration.allowing(require_finite(score, f"the scores on {graph.name}"), forward.logits)
        if graph.unseen is not None:  # such a value is a sign of shift whatever the detector makes of it
            unseen = torch.from_numpy(graph.unseen != "").to(self.device)
            score = torch.where(unseen, score.maximum(self.calibration.scores[-1]) + 1, score)
        p_value = self.calibration.p_values(score)
        flagged = self.calibration.flags(p_value)
        codes = (1 + shares.argmax(dim=1).cpu()) * flagged
        reason = categorical(codes, ["", *reasons])
        if graph.unseen is not None and (odd := (graph.unseen != "") & flagged.numpy()).any():
            reason = pd.Categorical(np.where(odd, graph.unseen, np.asarray(reason, dtype=object)))
        return Scores(forward.logits.cpu(), score.cpu(), p_value, flagged, reason, shifted)

    def passes(self, graph: Graph) -> tuple[Forward, Forward]:
        """The one that predicts, and the one that the detector sees."""
        forward = Forward(self.backbone, graph.to(self.device))
        undated = self.undated(forward.graph)
        return forward, forward if undated is forward.graph else Forward(self.backbone, undated)

    def undated(self, graph: Graph) -> Graph:
        """What the detector sees. Dates are set to their usual value, because time passing is no shift."""
        if not self.schema or not any(
            dated := [isinstance(column, Age | Date) for column in self.schema.encoding.owners]
        ):
            return graph
        return replace(graph, x=scale_columns(graph.x, 1 - torch.tensor(dated, device=graph.device).float()))

    def notes(self) -> list[str]:
        return self.calibration.notes(self.labelled)

    def save(self, path: Path) -> None:
        contents: dict[str, Any] = {"format": FORMAT, "version": VERSION}
        contents |= {name: getattr(self, name).store() for name in PARTS}
        contents |= {name: getattr(self, name) for name in FACTS}
        contents |= {"summary": vars(self.summary), "known": vars(self.known)}
        contents |= {"schema": self.schema and self.schema.store()}
        save_tensors(path, contents)

    @classmethod
    def load(cls, path: Path, network: nn.Module | None = None) -> Self:
        """`network` is the user's own PyG model, if the file was made from one: the file holds its weights alone."""
        for package in (detect, fit):  # a kind is known once its class is imported
            for module in walk_packages(package.__path__, f"{package.__name__}."):
                import_module(module.name)
        contents = _read(path)
        if not isinstance(contents, dict) or contents.get("format") != FORMAT:
            raise GraphoodError(f"checkpoint={path} is not a graphood model")
        with reading(path):
            if contents["version"] > VERSION:
                raise GraphoodError(
                    f"checkpoint={path} has format version {contents['version']}, and this graphood reads up to"
                    f" {VERSION}; upgrade graphood"
                )
            for version in range(contents["version"], VERSION):
                MIGRATIONS[version](contents)
            parts = {name: restore(contents[name]) for name in PARTS if contents[name]["kind"] != Wrapped.kind}
            if "backbone" not in parts:
                parts["backbone"] = Wrapped.restore(contents["backbone"], network)
            facts = {name: contents[name] for name in FACTS}
            schema = contents["schema"] and Schema.restore(contents["schema"])
            facts |= {"known": Known(**contents["known"]), "summary": Summary(**contents["summary"])}
            return cls(**parts, **facts, schema=schema)


def categorical(codes: Tensor, words: Sequence[str]) -> pd.Categorical:
    """`words[code]` for each code, in a byte a node. The words need not differ."""
    places, distinct = pd.factorize(np.array(words, dtype=object))
    return pd.Categorical.from_codes(places[codes.numpy()], distinct)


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
