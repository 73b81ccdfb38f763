"""From a CSV, TSV or Parquet file, or a data frame, to a `Table`."""

import csv
import re
from collections.abc import Collection, Iterator
from functools import reduce
from itertools import islice
from pathlib import Path

import clevercsv
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet

from graphood.data.tables.table import Table, holds_numbers, name_key
from graphood.errors import GraphoodError, reading
from graphood.memory import require_memory

MOST_BYTES, MOST_CELLS, MOST_COLUMNS, LONGEST_LINE = 16 * 10**9, 2 * 10**9, 50_000, 4_000_000
# Cells that are blank or numbers with no leading zeros, each with a space after it.
PLAIN = re.compile(r"(?:(?!0\d)(?:-?\d++(?:\.\d++)?(?:e[-+]?\d++)?)? )*+")
THREADS = 2**28  # bytes of address space for the stacks and heaps of Arrow's threads
LONG = 2000  # characters
HEAD = 30  # lines in which the delimiter and the header are looked for


def read(source: Path | pd.DataFrame, role: str, verbatim: Collection[str] | None = None) -> Table:
    """The first column and the `verbatim` ones stay text, or with None all do. Others may come as numbers."""
    if isinstance(source, pd.DataFrame):
        return _of_frame(f"the {role} frame", source)
    if not source.is_file():
        raise GraphoodError(f"dataset.{role}={source} is not a file")
    _limit(source, source.stat().st_size, MOST_BYTES, "bytes")
    with reading(source):
        return _read_parquet(source) if source.suffix.lower() in (".parquet", ".pq") else _read_text(source, verbatim)


def _read_text(path: Path, verbatim: Collection[str] | None) -> Table:
    try:
        lines = _head(path)
        delimiter = _delimiter(lines)
        header, consumed = _header(path, lines, delimiter)
        _limit(path, len(header), MOST_COLUMNS, "columns")
        size = path.stat().st_size
        _require_room(path, size, size * len(lines) // len("".join(lines)) * len(header))
        types = _types(header, lines[consumed:], delimiter, verbatim)
        arrays = _parse(path, len("".join(lines[:consumed]).encode()), types, delimiter)
    except UnicodeDecodeError as error:
        raise GraphoodError(f"{path} is not UTF-8 text; save it as CSV UTF-8, or as Parquet") from error

    def row_number(index: int) -> int:
        return next(islice((number for number, _ in _records(path, delimiter) if number > consumed), index, None))

    return _tidy(Table(str(path), header, arrays, row_number, delimiter))


def _head(path: Path) -> list[str]:
    with path.open(encoding="utf-8", newline="") as file:
        lines = list(islice(iter(lambda: file.readline(LONGEST_LINE + 1), ""), HEAD))
    _limit(path, max(map(len, lines), default=0), LONGEST_LINE, "characters in a line")
    if "\0" in "".join(lines[:2]):
        raise UnicodeDecodeError("utf-8", b"", 0, 0, "")
    return lines


def _delimiter(lines: list[str]) -> str:
    filled = [line for line in lines if line.strip()]
    # The sniffer is slow, and the start of a wide table's header tells it enough.
    sample = filled[0][:LONG] if filled and len(filled[0]) > LONG else "".join(filled[:12])
    sample += '"' * (sample.count('"') % 2)
    dialect = clevercsv.Sniffer().sniff(sample, delimiters=[",", ";", "\t", "|"]) if sample else None
    return (dialect and dialect.delimiter) or ","


def _header(path: Path, lines: list[str], delimiter: str) -> tuple[list[str], int]:
    """The first row that is more than half as full as the fullest, so titles are passed over. Also its last line."""
    csv.field_size_limit(LONGEST_LINE)
    reader = csv.reader([line.removeprefix("\ufeff") for line in lines], delimiter=delimiter)
    rows = [([cell.strip() for cell in row], reader.line_num) for row in reader if "".join(row).strip()]
    if not rows:
        raise GraphoodError(f"{path} is empty")
    filled = [1 + sum(map(bool, row[1:])) for row, _ in rows]  # a frame's index has no name
    widths = [len(row) for row, _ in rows]
    fitting = (
        row
        for row, count, width in zip(rows, filled, widths, strict=True)
        if 2 * count > max(filled[:12]) and width in widths[-1:] + widths[len(widths) // 2 :][:1]
    )
    return next(fitting, rows[0])


def _types(header: list[str], lines: list[str], delimiter: str, verbatim: Collection[str] | None) -> list[pa.DataType]:
    """Parsing a column straight into numbers saves a pass and a copy, so it is tried where the first cells allow."""
    rows = [row for row in csv.reader(lines, delimiter=delimiter) if len(row) == len(header)]
    if verbatim is None or delimiter == ";" or not rows:
        return [pa.string()] * len(header)
    kept, columns = set(map(name_key, verbatim)), enumerate(zip(header, zip(*rows, strict=True), strict=True))
    plain = (
        at and name_key(name) not in kept and PLAIN.fullmatch(" ".join(cells) + " ") for at, (name, cells) in columns
    )
    return [pa.float64() if one else pa.string() for one in plain]


def _parse(path: Path, start: int, types: list[pa.DataType], delimiter: str) -> list[pa.Array]:
    names, width = list(map(str, range(len(types)))), len(types)
    with pa.memory_map(str(path)) as file:
        body = file.read_buffer()[start:]
        if not body.size:
            return [pa.array([], pa.string())] * width
        try:
            table = pyarrow.csv.read_csv(
                body,
                pyarrow.csv.ReadOptions(column_names=names, block_size=max(LONGEST_LINE, 6000 * width)),
                pyarrow.csv.ParseOptions(
                    delimiter=delimiter,
                    newlines_in_values=True,
                    invalid_row_handler=lambda row: "error" if row.text.strip(f'{delimiter} \t"') else "skip",
                ),
                pyarrow.csv.ConvertOptions(
                    column_types=dict(zip(names, types, strict=True)), null_values=[""], strings_can_be_null=True
                ),
            )
        except pa.ArrowInvalid:
            if pa.float64() in types:
                return _parse(path, start, [pa.string()] * width, delimiter)
            _find_ragged_row(path, start, width, delimiter)
            raise
        last = table[-1][-1].as_py() if len(table) else None
        if isinstance(last, str) and "\n" in last and b'"' not in body[-len(last) // 2 - 4 :].to_pybytes():
            raise GraphoodError(f"{path} has a quote that is never closed, before {last[:40]!r}")
    columns = table.columns
    del body, table  # so that each column's chunks are freed as it is joined
    return [columns.pop(0).combine_chunks() for _ in range(width)]


def _find_ragged_row(path: Path, start: int, width: int, delimiter: str) -> None:
    with path.open("rb") as file:
        skipped = len(file.read(start).splitlines())
    for number, row in _records(path, delimiter):
        if number > skipped and len(row) != width:
            shown = delimiter.join(row)[:60]
            raise GraphoodError(f"{path}, row {number}: {shown!r} has {len(row)} cells, and the header has {width}")


def _records(path: Path, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    """The rows that are not empty, with their line numbers. Slow, and only for messages."""
    with path.open(encoding="utf-8-sig", newline="") as file:
        reader = csv.reader(file, delimiter=delimiter)
        yield from ((reader.line_num, row) for row in reader if "".join(row).strip())


def _read_parquet(path: Path) -> Table:
    file = pyarrow.parquet.ParquetFile(path)
    _limit(path, file.metadata.num_columns, MOST_COLUMNS, "columns")
    _limit(path, file.metadata.num_rows * file.metadata.num_columns, MOST_CELLS, "cells")
    groups = map(file.metadata.row_group, range(file.metadata.num_row_groups))
    size = sum(group.total_byte_size for group in groups)
    _require_room(path, size, file.metadata.num_rows * file.metadata.num_columns)
    table = file.read()
    index = (table.schema.pandas_metadata or {}).get("index_columns", [])
    # pandas stores its index last. One with a name holds the ids, and one without is only the row numbers.
    ranges = [one for one in index if isinstance(one, dict) and one["name"]]
    columns = [(one["name"], pa.array(range(one["start"], one["stop"], one["step"]))) for one in ranges]
    columns += sorted(zip(table.column_names, table.columns, strict=True), key=lambda column: column[0] not in index)
    return _typed(str(path), [(name, values) for name, values in columns if not name.startswith("__index_level_")])


def _of_frame(name: str, frame: pd.DataFrame) -> Table:
    def array(column: pd.Series) -> pa.Array:
        try:
            return pa.array(column, from_pandas=True)
        except pa.ArrowException:  # cells of mixed types
            return pa.array(column.astype("string"), from_pandas=True)

    frame = frame.reset_index() if frame.index.name not in (None, *frame.columns) else frame
    return _typed(name, [(str(title), array(column)) for title, column in frame.items()])


def _typed(name: str, columns: list[tuple[str, pa.Array]]) -> Table:
    """Numbers stay numbers, and all else becomes the text that a CSV file would hold."""
    if not columns:
        raise GraphoodError(f"{name} is empty")
    arrays = []
    for title, values in columns:
        array = values.combine_chunks() if isinstance(values, pa.ChunkedArray) else values
        if pa.types.is_nested(array.type):
            raise GraphoodError(f"{name}, column {title}: cells of type {array.type} must be spread over columns")
        if pa.types.is_floating(array.type):
            array = pc.if_else(pc.is_nan(array), None, array)
        arrays.append(array if holds_numbers(array) else array.cast(pa.large_string()))
    return _tidy(Table(name, [title.strip() for title, _ in columns], arrays, lambda index: index + 1))


def _tidy(table: Table) -> Table:
    """Drop the empty rows, and the empty columns with no name, that spreadsheets leave."""
    used = [at for at, name in enumerate(table.header) if name or table[at].text.null_count < len(table)] or [0]
    table.header = [table.header[at] or f"column {at + 1}" for at in used]
    table.arrays = [table.arrays[at] for at in used]
    if table[0].text.null_count:
        kept = np.asarray(reduce(pc.or_, (table[at].text.is_valid() for at in range(len(used)))))
        table.arrays = [array.filter(kept) for array in table.arrays]
    return table


def _require_room(path: Path, size: int, cells: int) -> None:
    """Arrow aborts the process where an allocation fails, so this estimate errs high."""
    require_memory(2 * size + 16 * cells + THREADS, f"reading {path}", "use fewer rows or columns, or more memory")


def _limit(path: Path, found: int, most: int, what: str) -> None:
    if found > most:
        raise GraphoodError(f"{path} has more than {most:,} {what}, the most that graphood reads")
