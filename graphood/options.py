"""Ranges for constructor arguments. `config/check.py` holds a config to them before torch is imported."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import fields
from difflib import get_close_matches
from functools import cache
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, ByteSize, Field, TypeAdapter, ValidationError

from graphood.errors import GraphoodError

Count = Annotated[int, Field(ge=1)]
Natural = Annotated[int, Field(ge=0)]
Several = Annotated[int, Field(ge=2)]
Finite = Annotated[float, Field(allow_inf_nan=False)]
Positive = Annotated[Finite, Field(gt=0)]
Weight = Annotated[Finite, Field(ge=0)]
Probability = Annotated[Finite, Field(ge=0, le=1)]
Share = Annotated[Finite, Field(gt=0, le=1)]
Rate = Annotated[Finite, Field(gt=0, lt=1)]
DropRate = Annotated[Finite, Field(ge=0, lt=1)]
Seed = Annotated[int, Field(ge=0, lt=2**32)]
Counts = Annotated[list[Count], Field(min_length=1)]
Names = Annotated[list[str], Field(min_length=1)]
Isolated = Literal["keep", "shrink"]
Location = Annotated[
    Path, BeforeValidator(lambda value: Path(value).expanduser() if isinstance(value, str) and value else value)
]
Bytes = Annotated[  # as 4GiB or 500MB
    Count, BeforeValidator(lambda value: int(_adapter(ByteSize).validate_python(value)))
]
Span = Annotated[list[int], Field(min_length=2, max_length=2)]  # first and last
Name = Annotated[str, BeforeValidator(lambda value: str(value) if type(value) is int else value)]
_LISTED = BeforeValidator(lambda value: value if isinstance(value, list) else [value])
Columns = Annotated[list[Name], _LISTED]
Gates = Annotated[list[Literal["degraded", "unsure", "shifted", "export"]], _LISTED]

_adapter = cache(TypeAdapter)


def checked(value: Any, annotation: Any, key: str) -> Any:
    """The value, held to the annotation. NumPy's values and tuples count as plain ones."""
    value = value.tolist() if hasattr(value, "tolist") else list(value) if isinstance(value, tuple) else value
    try:
        return _adapter(annotation).validate_python(value, strict=True)
    except ValidationError as error:
        complaint = error.errors()[0]["msg"].removeprefix("Input ").removeprefix("List ")
        raise GraphoodError(f"{key}={shown(value)} {complaint}") from error


def checked_fields(kind: Any, values: Mapping[str, Any], group: str) -> dict[str, Any]:
    """Some of a dataclass's fields."""
    types = {field.name: field.type for field in fields(kind)}
    for name in values.keys() - types.keys():
        raise GraphoodError(f"{group}.{name}={shown(values[name])} is not an option{hint(name, types, group)}")
    return {name: checked(value, types[name], f"{group}.{name}") for name, value in values.items()}


def hint(name: str, known: Iterable[str], parent: str, cutoff: float = 0.5) -> str:
    close = get_close_matches(name, list(known), n=1, cutoff=cutoff)
    return f"; did you mean {f'{parent}.' if parent else ''}{close[0]}?" if close else ""


def shown(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, separators=(",", ":"), default=str).lower()
