"""Choosing an adapter's settings by a seeded random search of a grid."""

import math
import random
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from tqdm import tqdm

from graphood.errors import GraphoodError
from graphood.files import atomically
from graphood.options import Natural, Seed

Settings = dict[str, Any]


@dataclass
class Search:
    """`trials` settings of a `grid`, drawn by `seed`."""

    trials: Natural
    seed: Seed
    grid: dict[str, list[Any]]

    def __post_init__(self) -> None:
        if self.trials and not self.grid:
            raise GraphoodError(f"search.trials={self.trials}, but this adapter has no _grid_ to search")

    def candidates(self, fixed: set[str]) -> list[Settings]:
        """The configured settings, then distinct draws from the grid. Settings in `fixed` are left alone."""
        grid = {key: values for key, values in self.grid.items() if key not in fixed}
        shape = [len(values) for values in grid.values()]
        size = math.prod(shape) if grid else 0
        draws = random.Random(self.seed).sample(range(size), min(self.trials - 1, size))
        points = (zip(grid.items(), np.unravel_index(draw, shape), strict=True) for draw in draws)
        return [{}, *({key: values[at] for (key, values), at in point} for point in points)]


def choose(
    candidates: list[Settings], configured: Settings, merit: Callable[[Settings], float], path: Path
) -> Settings:
    """The first best candidate. `path` gets a row a trial."""
    merits = [merit(settings) for settings in tqdm(candidates, desc="search", unit="trial", leave=False, disable=None)]
    rows = [
        {**configured, **settings, "validation_gain": gain} for settings, gain in zip(candidates, merits, strict=True)
    ]
    with atomically(path) as file:
        pd.DataFrame(rows).to_csv(file, index_label="trial")
    return candidates[merits.index(max(merits))]
