"""The CSV files of published data sets."""

from pathlib import Path

import pandas as pd

from graphood.errors import reading


def read_table(path: Path, columns: dict[str, str]) -> pd.DataFrame:
    """The named columns, in that order and of those types."""
    with reading(path):
        return pd.read_csv(path, usecols=list(columns), dtype=columns)[list(columns)]
