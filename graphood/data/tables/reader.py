"""From a text or Parquet file, or a data frame, to a `Table`."""

from collections.abc import Callable
from functools import reduce
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from graphood.data.tables.delimited import read_delimited
from graphood.data.tables.limits import gathered
from graphood.data.tables.table import Table, holds_numbers, holds_text, joined
from graphood.errors import GraphoodError, reading


def read(source: Any, role: str, verbatim: Callable[[str], bool] | None = None) -> Table:
    """A text file's first column and its `verbatim` ones stay text, or with None all do. Others may be numbers."""
    if isinstance(source, pd.DataFrame):
        return _of_frame(f"the {role} frame", source)
    if isinstance(source, np.ndarray) and role == "edges" and source.ndim == 2 and 2 in source.shape:
        return _of_frame("the array of edges", pd.DataFrame(source if source.shape[1] == 2 else source.T))
    if not isinstance(source, Path):
        raise GraphoodError(f"the {role} must be a pandas data frame or a path, and are a {type(source).__name__}")
    if not source.exists() or not (source.is_file() or role in ("nodes", "edges", "predictions")):
        raise GraphoodError(f"{'dataset.' * (role not in ('answers', 'only'))}{role}={source} is not a file")
    with reading(source):
        parquet = source.is_dir() or source.suffix.lower() in (".parquet", ".pq")
        return _read_parquet(source) if parquet else _tidy(read_delimited(source, verbatim))


def _read_parquet(path: Path) -> Table:
    from graphood.data.tables.parquet import read_parquet

    table = read_parquet(path)
    # pandas stores its index last, or only describes it.
    levels, columns = [], list(zip(table.column_names, table.columns, strict=True))
    for level in (stored := (table.schema.pandas_metadata or {}).get("index_columns", [])):
        if isinstance(level, dict):
            levels.append((level["name"], pa.array(np.arange(level["start"], level["stop"], level["step"]))))
        else:
            levels.append((None if level.startswith("__index_level_") else level, table[level]))
    levels = [(name, values) for name, values in levels if len(values) == len(table)]
    return _typed(str(path), levels, [(name, values) for name, values in columns if name not in stored])


def _of_frame(name: str, frame: pd.DataFrame) -> Table:
    def array(column: pd.Series | pd.Index) -> pa.Array:
        try:
            return pa.array(column, from_pandas=True)
        except pa.ArrowException, OverflowError:  # cells of mixed types, or objects
            return pa.array(column.astype("string"), from_pandas=True)

    levels = [(title, array(frame.index.get_level_values(at))) for at, title in enumerate(frame.index.names)]
    return _typed(name, levels, [(str(title), array(column)) for title, column in frame.items()])


def _typed(name: str, levels: list[tuple[Any, pa.Array]], columns: list[tuple[str, pa.Array]]) -> Table:
    """An index's levels become columns: first if they have names, and else last, where they serve only as ids."""
    titles = {title for title, _ in columns}
    named = [(str(title), values) for title, values in levels if title is not None and title not in titles]
    if not named + columns:
        raise GraphoodError(f"{name} is empty")
    table = _tidy(Table(name, *_header_and_arrays(named + columns), lambda index: index + 1))
    table.index = [title.strip() for title, _ in named]
    for title, values in levels:
        if title is None and len(values) == len(table):
            table.header.append(f"column {len(table.header) + 1}")
            table.arrays.append(_plain(values))
            table.index.append(table.header[-1])
    return table


def _header_and_arrays(columns: list[tuple[str, pa.Array]]) -> tuple[list[str], list[pa.Array]]:
    return [title.strip() for title, _ in columns], [_plain(values) for _, values in columns]


def _plain(array: pa.Array | pa.ChunkedArray) -> pa.Array:
    if holds_numbers(array) or holds_text(array):  # these may lie on disk
        return array
    array = joined(array)
    if pa.types.is_dictionary(array.type):
        array = array.dictionary_decode()
    if pa.types.is_duration(array.type):  # in one unit, whichever it was saved in
        return pa.array(array.to_pandas().dt.total_seconds())
    if getattr(array.type, "extension_name", "").startswith("pandas."):  # intervals and periods
        return pa.array(pd.Series(array.type.to_pandas_dtype().__from_arrow__(array)).astype("string"))
    if isinstance(array.type, pa.FixedShapeTensorType):
        return array.storage
    return array.cast(pa.large_string()) if pa.types.is_string_view(array.type) else array


def _tidy(table: Table) -> Table:
    """Drop the empty rows, and the empty columns with no name, that spreadsheets leave."""

    def filled(at: int) -> pa.ChunkedArray:
        columns = (part[at] for part in table.parts())
        return pa.chunked_array(
            c.text.is_valid() if holds_text(c.array) else pc.invert(c.array.is_null(nan_is_null=True)) for c in columns
        )

    used = [at for at, name in enumerate(table.header) if name or pc.any(filled(at)).as_py()] or [0]
    table.header = [table.header[at] or f"column {at + 1}" for at in used]
    table.arrays = [table.arrays[at] for at in used]
    if not pc.all(filled(0), min_count=0).as_py():
        kept = reduce(pc.or_, map(filled, range(len(used))))
        batches = pa.table([kept, *table.arrays], names=["", *map(str, used)]).to_batches()
        schema = batches[0].schema
        table.arrays = gathered((batch.filter(batch[0]) for batch in batches), schema).columns[1:]
    return table
