"""The largest tables that are read, and where their cells are held."""

import mmap
from collections.abc import Iterable
from pathlib import Path
from typing import IO

import pyarrow as pa

from graphood.errors import GraphoodError
from graphood.graph.budget import make_room
from graphood.graph.disk import scratch

MOST_UNPACKED, MOST_ROWS, MOST_COLUMNS, LONGEST_LINE = 16 * 10**9, 2 * 10**9, 50_000, 4_000_000
THREADS = 2**28  # bytes of address space for the stacks and heaps of Arrow's threads


def limit(path: Path, found: int, most: int, what: str) -> None:
    if found > most:
        raise GraphoodError(f"{path} has more than {most:,} {what}, the most that graphood reads")


def require_room(path: Path, size: int, rows: int = 0, columns: int = 0) -> None:
    """Arrow aborts the process where an allocation fails, so this estimate errs high."""
    needed = 2 * size + 16 * rows * columns + THREADS
    make_room(needed, f"reading {path}", "use fewer rows or columns, or more memory")


def gathered(batches: Iterable[pa.RecordBatch], schema: pa.Schema) -> pa.Table:
    """Past the memory limit, the batches go to a file as they come, and the table lies in its map."""
    if (store := scratch.get()) is None:
        return pa.Table.from_batches(batches, schema)
    with store.file() as file:
        with pa.ipc.new_stream(file, schema) as writer:
            for batch in batches:
                writer.write_batch(batch)
        return pa.ipc.open_stream(_written(file)).read_all()


def unpacked(path: Path, codec: str) -> pa.Buffer:
    """Its size shows only as it is read, so it may move to disk on the way."""
    with pa.input_stream(path, compression=codec) as stream:
        contents = bytearray()
        while (store := scratch.get()) is None:
            if not (block := stream.read(2**26)):
                return pa.py_buffer(contents)
            contents += block
            limit(path, len(contents), MOST_UNPACKED, "bytes once unpacked")
            require_room(path, len(contents))
        with store.file() as file:
            file.write(contents)
            while block := stream.read(2**26):
                file.write(block)
                limit(path, file.tell(), MOST_UNPACKED, "bytes once unpacked")
            return _written(file)


def _written(file: IO[bytes]) -> pa.Buffer:
    """A map of what was written to the file, which outlives it."""
    file.flush()
    return pa.py_buffer(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) if file.tell() else b"")
