"""What a model remembers of the tables that it was trained on."""

from dataclasses import dataclass
from typing import Any, Self

from graphood.data.tables.encoding import Encoding
from graphood.data.tables.glimpses import Glimpses
from graphood.data.tables.table import Habits


@dataclass
class Schema:
    """The roles of the columns by name, the encoding of the others, and the options that they were read with."""

    id: str
    label: str
    weight: str | None
    directed: bool
    class_names: list[str]
    encoding: Encoding
    habits: Habits
    drops_unknown_ids: bool
    ends: list[str] | None = None  # the columns of an edge's source and target, if they had names
    glimpses: Glimpses | None = None  # of the training table; from format version 4
    network_columns: list[str] | None = None  # what a wrapped network reads

    def store(self) -> dict[str, Any]:
        parts = {"encoding": self.encoding.store(), "dates_decay": self.encoding.dates_decay}
        return vars(self) | parts | {"habits": vars(self.habits), "glimpses": self.glimpses and vars(self.glimpses)}

    @classmethod
    def restore(cls, stored: dict[str, Any]) -> Self:
        facts = dict(stored)
        encoding = Encoding.restore(facts.pop("encoding"), facts.pop("dates_decay"))
        facts["glimpses"] = facts.get("glimpses") and Glimpses(**facts["glimpses"])
        return cls(habits=Habits(**facts.pop("habits")), encoding=encoding, **facts)
