"""The largest tables that are read."""

from pathlib import Path

from graphood.errors import GraphoodError
from graphood.memory import require_memory

MOST_BYTES, MOST_CELLS, MOST_COLUMNS, LONGEST_LINE = 16 * 10**9, 2 * 10**9, 50_000, 4_000_000
THREADS = 2**28  # bytes of address space for the stacks and heaps of Arrow's threads


def limit(path: Path, found: int, most: int, what: str) -> None:
    if found > most:
        raise GraphoodError(f"{path} has more than {most:,} {what}, the most that graphood reads")


def require_room(path: Path, size: int, cells: int = 0) -> None:
    """Arrow aborts the process where an allocation fails, so this estimate errs high."""
    require_memory(2 * size + 16 * cells + THREADS, f"reading {path}", "use fewer rows or columns, or more memory")
