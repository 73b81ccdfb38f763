"""Text files of cells: finding the delimiter and the header, and parsing the rest with Arrow."""

import csv
import io
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import TextIO

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from graphood.data.tables.limits import LONGEST_LINE, MOST_COLUMNS, gathered, limit, require_room, unpacked
from graphood.data.tables.numbers import marks_shown
from graphood.data.tables.table import Table, holds_text
from graphood.errors import GraphoodError
from graphood.graph.disk import scratch

# Cells that are blank or numbers with no leading zeros, each with a space after it.
PLAIN = re.compile(r"(?:(?!0\d)(?:-?\d++(?:\.\d++)?(?:e[-+]?\d++)?)? )*+")
POINT = re.compile(r"\.(?!\d{3}(?!\d))\d|(?<!\d)(0|\d{4,})\.")  # in a plain number, a dot that groups no thousands
NETWORKX = re.compile(r"\S+ \S+ \{.*\}\s*")  # an edge and its attributes
LONG = 2000  # characters
HEAD = 30  # lines in which the delimiter and the header are looked for
BLOCK = 2**18  # bytes that fit a processor's cache
CODECS = {b"\x1f\x8b": "gzip", b"BZh91AY": "bz2", b"\x28\xb5\x2f\xfd": "zstd"}
ARCHIVES = (b"PK\x03\x04", b"\xfd7zXZ")


def read_delimited(path: Path, verbatim: Callable[[str], bool] | None) -> Table:
    csv.field_size_limit(LONGEST_LINE)
    try:
        file = _File.open(path)
        table = file.table(file.parse(types := file.likely_types(verbatim)))
        if doubted := file.misread(table, types):
            table.arrays.clear()
            table.arrays = file.parse([pa.string() if at in doubted else kind for at, kind in enumerate(types)])
        file.refuse_stray_quotes(table)
    except UnicodeDecodeError as error:
        raise GraphoodError(f"{path} is not UTF-8 text; save it as CSV UTF-8, or as Parquet") from error
    return table


@dataclass
class _File:
    path: Path
    delimiter: str
    header: list[str]
    skipped: int  # lines up to the header's end
    head: list[str]  # the next few
    body: pa.Buffer
    has_points: bool = False  # whether the first rows' numbers show that a dot is the decimal mark
    has_dots: bool = False

    @classmethod
    def open(cls, path: Path) -> _File:
        contents = _contents(path)
        text = _text(contents)
        lines = list(islice(iter(lambda: text.readline(LONGEST_LINE + 1), ""), HEAD))
        limit(path, max(map(len, lines), default=0), LONGEST_LINE, "characters in a line")
        if "\0" in "".join(lines[:2]):
            raise UnicodeDecodeError("utf-8", b"", 0, 0, "")
        delimiter = _delimiter(lines)
        header, skipped = _header(path, lines, delimiter)
        limit(path, len(header), MOST_COLUMNS, "columns")
        require_room(path, contents.size, contents.size * len(lines) // len("".join(lines)), len(header))
        return cls(
            path, delimiter, header, skipped, lines[skipped:], contents[len("".join(lines[:skipped]).encode()) :]
        )

    def table(self, arrays: list[pa.Array]) -> Table:
        path = self.path  # a message reads the file again, so that it need not be kept

        def row_number(index: int) -> int:
            return next(islice((last for _, last, _ in _File.open(path).records()), index, None))

        return Table(str(path), self.header, arrays, row_number, self.delimiter)

    def likely_types(self, verbatim: Callable[[str], bool] | None) -> list[pa.DataType]:
        """Parsing a column straight into numbers saves a pass, so it is tried where the first cells allow."""
        rows = [row for row in csv.reader(self.head, delimiter=self.delimiter) if len(row) == len(self.header)]
        if verbatim is None or self.delimiter in "; " or not rows:
            return [pa.string()] * len(self.header)
        columns = enumerate(zip(self.header, zip(*rows, strict=True), strict=True))
        plain = [at and PLAIN.fullmatch(" ".join(cells) + " ") and not verbatim(name) for at, (name, cells) in columns]
        written = [" ".join(cell for cell, number in zip(row, plain, strict=True) if number) for row in rows[:3]]
        self.has_points, self.has_dots = any(map(POINT.search, written)), "." in "".join(written)
        return [pa.float64() if number else pa.string() for number in plain]

    def misread(self, table: Table, types: list[pa.DataType]) -> set[int]:
        """The columns, of those parsed as numbers, whose later cells may be codes such as 02134, or 1.349 for 1349."""
        parsed = [at for at, array in enumerate(table.arrays) if array.type == types[at] == pa.float64()]
        if not parsed:
            return set()
        sure = self.has_points and "," not in marks_shown(table)
        whole = {at for at in parsed if not any(map(_has_fractions, table.arrays[at].chunks))}
        coded = whole and ((self.has_dots and not sure) or self._has_leading_zeros())
        return (whole if coded else set()) | (set() if sure else {*parsed} - whole)

    def _has_leading_zeros(self) -> bool:
        data = np.frombuffer(self.body, np.uint8)
        for start in range(0, len(data), BLOCK):
            block = data[start : start + BLOCK + 2]
            first = (block[:-2] == ord(self.delimiter)) | (block[:-2] == ord('"'))
            if (first & (block[1:-1] == ord("0")) & (block[2:] - np.uint8(ord("0")) < 10)).any():
                return True
        return False

    def parse(self, types: list[pa.DataType]) -> list[pa.Array]:
        names, width = list(map(str, range(len(types)))), len(types)
        if not self.body.size:
            return [pa.chunked_array([], pa.string())] * width
        if self.delimiter == " ":  # Arrow would take a run of spaces for empty cells
            options = {"names": names, "usecols": range(width), "dtype": str, "na_filter": False, "index_col": False}
            frames = pd.read_csv(pa.BufferReader(self.body), sep=r"\s+", chunksize=4 * BLOCK, **options)
            schema = pa.schema((name, pa.large_string()) for name in names)
            batches = (batch for one in frames for batch in pa.Table.from_pandas(one, schema).to_batches())
            return gathered(batches, schema).columns
        with suppress(pa.ArrowInvalid):  # Arrow fails if a long line, or a cell's line break, is at a block's end
            return self._parse_blocks(types, max(4 * BLOCK, 6000 * width), cells_have_breaks=False)
        size = max(LONGEST_LINE, 6000 * width)
        with suppress(pa.ArrowInvalid):  # a later cell is no plain number
            return self._parse_blocks(types, size, cells_have_breaks=True)
        try:
            return self._parse_blocks([pa.string()] * width, size, cells_have_breaks=True)
        except pa.ArrowInvalid:
            self.find_broken_row()
            raise

    def _parse_blocks(self, types: list[pa.DataType], size: int, cells_have_breaks: bool) -> list[pa.Array]:
        names = list(map(str, range(len(types))))
        options = (
            pyarrow.csv.ReadOptions(column_names=names, block_size=size),
            pyarrow.csv.ParseOptions(
                delimiter=self.delimiter,
                newlines_in_values=cells_have_breaks,
                invalid_row_handler=lambda row: "error" if row.text.strip(f'{self.delimiter} \t"') else "skip",
            ),
            pyarrow.csv.ConvertOptions(
                column_types=dict(zip(names, types, strict=True)), null_values=[""], strings_can_be_null=True
            ),
        )
        if scratch.get() is None:  # this one takes all cores
            return pyarrow.csv.read_csv(self.body, *options).columns
        batches = pyarrow.csv.open_csv(self.body, *options)
        return gathered(batches, batches.schema).columns

    def refuse_stray_quotes(self, table: Table) -> None:
        """A quote at the start of a cell runs on to the next one, and the rows between become that cell's text."""
        data = (chunk.buffers()[2] for array in table.arrays if holds_text(array) for chunk in array.chunks)
        if any(buffer and (np.frombuffer(buffer, np.uint8) == ord("\n")).any() for buffer in data):
            self.find_broken_row()

    def find_broken_row(self) -> None:
        width, between = len(self.header), re.compile(rf"{re.escape(self.delimiter)}(?! )")  # prose has a space there
        for first, last, lines in self.records():
            row, where = next(csv.reader(lines, delimiter=self.delimiter)), f"{self.path}, row {first}"
            rows_within = len(lines) > 2 and all(len(between.findall(line)) >= width - 1 for line in lines[:-1])
            if (last > first or lines[0].count('"') == 1) and (rows_within or not self._is_well_quoted(lines)):
                raise GraphoodError(f"{where}: a quote opens a cell and is never closed in that row; double or drop it")
            if len(row) != width:
                shown = self.delimiter.join(row)[:60]
                raise GraphoodError(f"{where}: {shown!r} has {len(row)} cells, and the header has {width}")

    def _is_well_quoted(self, lines: list[str]) -> bool:
        try:
            return bool(list(csv.reader(lines, delimiter=self.delimiter, strict=True)))
        except csv.Error:
            return False

    def records(self) -> Iterator[tuple[int, int, list[str]]]:
        """Each row that is not empty: its first and last line's number, and its lines. Slow."""
        lines: list[str] = []

        def kept(text: TextIO) -> Iterator[str]:
            for line in text:
                lines.append(line)
                yield line

        reader = csv.reader(kept(_text(self.body)), delimiter=self.delimiter)
        try:
            for row in reader:
                if "".join(row).strip():
                    yield self.skipped + reader.line_num - len(lines) + 1, self.skipped + reader.line_num, lines[:]
                lines.clear()
        except csv.Error:  # the cell has outgrown the longest line
            yield self.skipped + reader.line_num - len(lines) + 1, self.skipped + reader.line_num, lines[:2]


def _has_fractions(chunk: pa.Array) -> bool:
    values = chunk.to_numpy(zero_copy_only=False)
    return any((np.modf(some)[0] > 0).any() for some in (values[:32], values))


def _contents(path: Path) -> pa.Buffer:
    with path.open("rb") as file:
        start = file.read(8)
    if start.startswith(ARCHIVES):
        raise GraphoodError(f"{path} is a compressed archive or a workbook; unpack it, or save it as CSV UTF-8")
    if codec := next((name for magic, name in CODECS.items() if start.startswith(magic)), None):
        return unpacked(path, codec)
    require_room(path, path.stat().st_size)
    with pa.memory_map(str(path)) as mapped:
        return mapped.read_buffer()


def _text(contents: pa.Buffer) -> TextIO:
    return io.TextIOWrapper(pa.BufferReader(contents), encoding="utf-8", newline="")


def _delimiter(lines: list[str]) -> str:
    filled = [line for line in lines if line.strip()]
    filled = [line for line in filled if not line.startswith(("# ", "% "))] or filled
    if filled and all(NETWORKX.fullmatch(line) or not re.search("[,;\t|]", line) for line in filled):
        return " " if all(len(line.split()) > 1 for line in filled[-3:]) else ","
    # The sniffer is slow, and the start of a wide table's header tells it enough.
    sample = filled[0][:LONG] if filled and len(filled[0]) > LONG else "".join(filled[:12])
    sample += '"' * (sample.count('"') % 2)
    found = [mark for mark in ",;\t|" if mark in sample]
    # The header holds no tags or decimal commas, so it is the best witness.
    even = [
        mark
        for mark in found
        if len({*map(len, csv.reader(io.StringIO(sample, newline=""), delimiter=mark))} - {0}) == 1
    ]
    if len(sure := [mark for mark in even if mark in filled[0]] if len(found) > 1 else found) == 1:
        return sure[0]
    if not found:
        return ","
    from clevercsv import Sniffer  # slow to import, and seldom needed

    dialect = Sniffer().sniff(sample, delimiters=found)
    return (dialect and dialect.delimiter) or ","


def _header(path: Path, lines: list[str], delimiter: str) -> tuple[list[str], int]:
    """The first row that is more than half as full as the fullest, so titles are passed over. Also its last line."""
    lines = [line.removeprefix("\ufeff") for line in lines]
    if delimiter == " ":
        lines = [" ".join(line.split()[: 2 if NETWORKX.fullmatch(line) else None]) for line in lines]
        lines = ["" if line.startswith(("#", "%")) else line for line in lines]
    reader = csv.reader(lines, delimiter=delimiter)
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
