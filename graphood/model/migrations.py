"""From the contents of an earlier `model.ckpt` to those of the next version."""

import re
from collections.abc import Callable
from typing import Any

import torch

from graphood.data.split import FORGOTTEN
from graphood.data.tables.words import hashed, hashed_values


def _from_1(contents: dict[str, Any]) -> None:
    contents["summary"]["moments"] = None


def _from_2(contents: dict[str, Any]) -> None:
    """Text becomes hashes, and all else keeps its meaning."""
    contents["calibration"]["tensors"]["allowances"] = torch.empty(0)
    contents["known"] = {"ids": {name: _hashed_ids(ids) for name, ids in contents["known"].items()}}
    if schema := contents["schema"]:
        schema |= {"habits": {}, "drops_unknown_ids": False, "dates_decay": True}
        for column in schema["encoding"]:
            _column_from_2(column["kind"], column["fields"])


def _hashed_ids(ids: Any) -> torch.Tensor:
    if torch.is_tensor(ids):
        return ids
    floats = all(re.fullmatch(r"-?\d+(\.0)?", text) for text in ids)
    return torch.from_numpy(hashed([text.removesuffix(".0") for text in ids] if floats else ids))


def _column_from_2(kind: str, fields: dict[str, Any]) -> None:
    if kind == "text":
        fields |= {"words": hashed(fields["words"]).tolist(), "unspaced": False}
    elif kind == "category":
        fields["blank_share"] = None if fields["rare"] is None or "" in fields["common"] + fields["rare"] else 0.0
        fields |= {name: hashed_values(fields[name]).tolist() for name in ("common", "rare") if fields[name]}
    else:
        fields["blank_share"] = 1.0 if fields.get("low") == -torch.inf else None if fields["blanks"] else 0.0


def _from_3(contents: dict[str, Any]) -> None:
    contents |= dict.fromkeys(("committee", "usual", "risk", "measured", "profile", "doubtful", "pool"))
    contents["settings"]["classifier"], contents["summary"]["links"] = "backbone", None
    _detector_from_3(contents["detector"], contents["detector"]["tensors"], "")
    known = contents["known"]
    known["parts"] = {name: torch.full_like(ids, FORGOTTEN, dtype=torch.int8) for name, ids in known["ids"].items()}


def _detector_from_3(part: dict[str, Any], tensors: dict[str, Any], prefix: str) -> None:
    if part["kind"] == "gold":
        tensors |= {f"{prefix}floor": torch.tensor(-torch.inf), f"{prefix}usual": torch.full((2, 2), -torch.inf)}
    if part["kind"] == "grasp":
        part["arguments"]["loose_bits"] = 0
    for name, inner in part["parts"].items():
        _detector_from_3(inner, tensors, f"{prefix}{name}.")


MIGRATIONS: dict[int, Callable[[dict[str, Any]], None]] = {1: _from_1, 2: _from_2, 3: _from_3}
