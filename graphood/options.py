"""Ranges for constructor arguments. `config/check.py` holds a config to them before torch is imported."""

from pathlib import Path
from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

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
Span = Annotated[list[int], Field(min_length=2, max_length=2)]  # first and last
Name = Annotated[str, BeforeValidator(lambda value: str(value) if type(value) is int else value)]
Columns = Annotated[list[Name], BeforeValidator(lambda value: value if isinstance(value, list) else [value])]
