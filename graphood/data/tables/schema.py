"""What a model remembers of the tables that it was trained on."""

from dataclasses import dataclass
from typing import Any, Self

from graphood.data.tables.encoding import Encoding


@dataclass
class Schema:
    """The roles of the columns by name, and the encoding of the others."""

    id: str
    label: str
    weight: str | None
    directed: bool
    class_names: list[str]
    encoding: Encoding

    def store(self) -> dict[str, Any]:
        return vars(self) | {"encoding": self.encoding.store()}

    @classmethod
    def restore(cls, stored: dict[str, Any]) -> Self:
        facts = {name: value for name, value in stored.items() if name != "encoding"}
        return cls(**facts, encoding=Encoding.restore(stored["encoding"]))
