"""The CSV files of published data sets."""

import csv
from pathlib import Path

import pandas as pd

from graphood.errors import reading


def read_table(path: Path, columns: dict[str, str]) -> pd.DataFrame:
    """The named columns, in that order and of those types. Nullable types refuse what they cannot hold exactly."""
    with reading(path):
        with path.open(encoding="utf-8-sig") as file:
            separator = csv.Sniffer().sniff(file.readline(), delimiters=",;\t").delimiter
        table = pd.read_csv(path, sep=separator, skipinitialspace=True).dropna(how="all")
        table.columns = table.columns.str.strip().str.lower()
        table = pd.DataFrame({name: table[name.lower()].astype(kind) for name, kind in columns.items()})
        if len(blank := table.index[table.isna().any(axis=1)]):
            raise ValueError(f"row {blank[0] + 2} has an empty cell")
        return table
