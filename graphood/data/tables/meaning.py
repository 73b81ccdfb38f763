"""What a text means, by a sentence-transformers model. Nothing is downloaded unless `dataset.text_model` is given."""

import hashlib
import sys
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, Self
from uuid import uuid4

import numpy as np
import pandas as pd
from platformdirs import user_cache_path

from graphood.data.tables.columns import Column, Encoded
from graphood.data.tables.table import Cells
from graphood.data.tables.words import hashed
from graphood.errors import GraphoodError, reading
from graphood.files import atomically

PROBE = "A graph has nodes and edges."  # its embedding tells one model from another of the same name


@dataclass
class Meaning(Column):
    """A text's embedding, of length 2 as its words are. A blank is 0."""

    kind = "meaning"
    model: str
    probe: list[float]

    @classmethod
    def of(cls, name: str, model: str) -> Self:
        model = str(Path(model).resolve()) if Path(model).is_dir() else model
        return cls(name, model, _embed(text_model(model, download=True), [PROBE])[0].tolist(), blank_share=0.0)

    def read(self, cells: Cells) -> np.ndarray:
        texts, places = cells.distinct()
        return np.vstack([self._embedded(texts), np.zeros((1, self.width), np.float16)])[places]

    def encode(self, values: np.ndarray) -> Encoded:
        return Encoded(list(2 * values.T), np.zeros(len(values), bool))

    @property
    def width(self) -> int:
        return len(self.probe)

    def __str__(self) -> str:
        return f"meaning, by {Path(self.model).name}"

    def _embedded(self, texts: list[str]) -> np.ndarray:
        """Each run adds a file to the cache, with the hashes and embeddings of the texts that were new."""
        name = hashlib.sha256(repr((self.model, self.probe)).encode()).hexdigest()[:24]
        folder, keys = user_cache_path("graphood") / "texts" / name, pd.Index(hashed(texts))
        vectors, missing = np.zeros((len(texts), self.width), np.float16), np.ones(len(texts), bool)
        for path in sorted(folder.glob("*.npz")):
            with reading(path), np.load(path) as part:
                if (found := (rows := keys.get_indexer(part["keys"])) >= 0).any():
                    vectors[rows[found]], missing[rows[found]] = part["vectors"][found], False
        if missing.any():
            model = text_model(self.model, download=False)
            if (probe := _embed(model, [PROBE])[0]).shape != (self.width,) or np.dot(probe, self.probe) < 0.99:
                raise GraphoodError(f"the text model {self.model} is not the one that training used; train again")
            vectors[missing] = _embed(model, [texts[at] for at in np.flatnonzero(missing)])
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            with atomically(folder / f"{uuid4().hex}.npz") as file:
                np.savez(file, keys=keys[missing].to_numpy(), vectors=vectors[missing])
        return vectors


def text_model(name: str, download: bool) -> Any:
    """One that is on this machine is never looked up elsewhere."""
    try:
        return _loaded(name, local=True)
    except ImportError as error:
        raise GraphoodError("a text model needs sentence-transformers; install graphood's extra `text`") from error
    except (OSError, ValueError) as error:
        if not download:
            raise GraphoodError(
                f"the text model {name} is not on this machine; dataset.text_model={name} downloads it"
            ) from error
    try:
        return _loaded(name, local=False)
    except (OSError, ValueError) as error:
        raise GraphoodError(f"dataset.text_model={name} cannot be loaded: {str(error).splitlines()[0]}") from error


@cache
def _loaded(name: str, local: bool) -> Any:
    from sentence_transformers import SentenceTransformer

    return SentenceTransformer(name, local_files_only=local, trust_remote_code=False)


def _embed(model: Any, texts: list[str]) -> np.ndarray:
    shown = len(texts) > 1 and sys.stderr.isatty()
    return model.encode(texts, batch_size=64, normalize_embeddings=True, show_progress_bar=shown).astype(np.float16)
