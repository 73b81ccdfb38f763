"""`model.ckpt`: plain values and tensors, which name no code."""

from copy import deepcopy
from importlib import import_module
from pathlib import Path
from typing import Any
from zipfile import ZipFile, is_zipfile

import torch
from torch import nn

from graphood.adapt.change import Usual
from graphood.adapt.summary import Summary
from graphood.data.tables.schema import Schema
from graphood.errors import GraphoodError, reading
from graphood.model.known import Known
from graphood.model.migrations import MIGRATIONS
from graphood.model.model import PARTS, Model
from graphood.nn.part import restore
from graphood.nn.storage import save_tensors
from graphood.nn.wrapped import Wrapped
from graphood.trust.profile import Profile
from graphood.trust.risk import Risk

FORMAT, VERSION = "graphood model", 4


MODULES = (  # of the kinds that may not be imported yet
    {
        kind: f"detect.{kind}"
        for kind in ("degem", "energy", "gebm", "gpn", "grasp", "mahalanobis", "msp", "odin", "propagate")
    }
    | {kind: f"detect.{kind}.detector" for kind in ("fusion", "gold")}
    | dict.fromkeys(("gatv2", "gcn2", "gin"), "nn.pyg")
    | {"degem_encoder": "detect.degem", "udagcn": "fit.udagcn"}
)
FACTS = ("class_names", "labelled", "settings", "measured", "doubtful", "pool")
RECORDS = {"summary": Summary, "known": Known, "usual": Usual, "risk": Risk, "profile": Profile}


def save_model(model: Model, path: Path) -> None:
    contents: dict[str, Any] = {"format": FORMAT, "version": VERSION}
    contents |= {name: getattr(model, name).store() for name in PARTS}
    contents |= {name: getattr(model, name) for name in FACTS}
    contents |= {name: getattr(model, name) and vars(getattr(model, name)) for name in RECORDS}
    contents |= {name: getattr(model, name) and getattr(model, name).store() for name in ("schema", "committee")}
    save_tensors(path, contents)


def load_model(path: Path, network: nn.Module | None = None) -> Model:
    """`network` is the user's own PyG model, if the file was made from one: the file holds its weights alone."""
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
        for name in PARTS:
            _import_kinds(contents[name])
        parts = {name: restore(contents[name]) for name in PARTS if contents[name]["kind"] != Wrapped.kind}
        if "backbone" not in parts:
            parts["backbone"] = Wrapped.restore(contents["backbone"], network)
        facts = {name: contents[name] for name in FACTS}
        schema = contents["schema"] and Schema.restore(contents["schema"])
        facts |= {name: contents[name] and kind(**contents[name]) for name, kind in RECORDS.items()}
        if schema and schema.network_columns:
            if network is None:
                raise GraphoodError("this model watches your own network; open it with Monitor.load(path, network)")
            facts["network"] = deepcopy(network)
        return Model(
            **parts, **facts, schema=schema, committee=contents["committee"] and restore(contents["committee"])
        )


def _import_kinds(part: dict[str, Any]) -> None:
    """A kind is known once its class is imported. Importing all would import Lightning too."""
    if part["kind"] in MODULES:
        import_module(f"graphood.{MODULES[part['kind']]}")
    for inner in part["parts"].values():
        _import_kinds(inner)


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
