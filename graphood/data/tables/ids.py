"""Node ids: which column holds them, and their order."""

import re
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from graphood.data.tables.table import UNNAMED, Cells, Table, holds_numbers, holds_text, name_words
from graphood.errors import GraphoodError

# The surest first. Neo4j writes `name:ID`, and Gremlin `~id`.
ID_NAMES = tuple(map(re.compile, (r"(?i).*:id(\(.*\))?|~id", r"(?i)id", r"(?i)(node|vertex)[ _]?id|_id|node|uuid")))
ID_ENDING = re.compile(r"(^|[\W_])(?i:id|uuid)(\(.*\))?$|[a-z](Id|ID)$|^(?i:node|nodeid|vertexid)$")


def id_position(table: Table) -> int:
    """A header that names the id wins. Else it is the first column that can hold ids."""
    alike = [at for at, name in enumerate(table.header) if ID_ENDING.search(name)]
    first_is_named = alike[:1] == [0]
    for pattern in ID_NAMES[: 2 if first_is_named else 3]:
        if named := [at for at in alike if pattern.fullmatch(table.header[at])]:
            return named[0]
    if first_is_named or (_could_be_ids(table[0]) and not _counts_rows(table[0])):
        return 0
    others = [*alike, 0, *(at for at, name in enumerate(table.header) if name in table.index)]
    return next((at for at in others if _could_be_ids(table[at])), 0)


def only_numbers_rows(table: Table, at: int) -> bool:
    """Such a column is no feature: it is what a data frame leaves of its index."""
    unnamed, indexed = UNNAMED.fullmatch(name := table.header[at]), name in table.index
    if unnamed and indexed:
        return True
    return (
        bool(unnamed or indexed or name in ("index", "level_0")) and _are_whole(table[at]) and _could_be_ids(table[at])
    )


def id_texts(cells: Cells) -> pa.Array:
    """As they were before a blank made floats of them."""
    if pa.types.is_floating(kind := cells.array.type):
        exact = 2.0 ** (np.finfo(kind.to_pandas_dtype()).nmant + 1)
        cells.refuse(np.abs(cells.array.to_numpy(False)) > exact, "has lost digits as a float; read the ids as text")
    text = cells.text
    if pc.ends_with(text, ".0").true_count and not pc.match_substring_regex(text, r"^-?\d+(\.0)?$").false_count:
        return pc.replace_substring(text, ".0", "")
    return text


def loosely(ids: pa.Array) -> pa.Array:
    """What two programs' spellings of an id have in common: 7.0 is 7, R's 1e+05 is 100000, and a UUID has no case."""
    ids = pc.replace_substring_regex(pc.replace_substring_regex(ids, r"\p{Zs}+", " "), r"^(-?\d+)\.0+$", r"\1")
    ids = pc.if_else(pc.match_substring_regex(ids, r"^[[:xdigit:]]{8}(-[[:xdigit:]]{4}){3}-"), pc.utf8_lower(ids), ids)
    short = pc.if_else(pc.match_substring_regex(ids, r"^\d(\.\d)?e\+(0\d|1[0-4])$"), ids, None)
    return pc.coalesce(short.cast(pa.float64()).cast(pa.int64(), safe=False).cast(ids.type), ids)


def rows_of(texts: pa.Array | pa.ChunkedArray, ids: pa.Array) -> np.ndarray:
    """Of each id among the nodes', or -1."""
    # Hashing the ids is what costs, so for a few texts only those that occur are hashed.
    among = np.flatnonzero(pc.is_in(ids, pc.unique(texts))) if 10 * len(texts) < len(ids) else None
    rows = pc.index_in(texts, ids if among is None else ids.take(among)).fill_null(-1).to_numpy().copy()
    rows = rows if among is None else np.append(among, -1)[rows]
    if len(left := np.flatnonzero(rows < 0)) and re.search(r"\d|\s", str(texts[left[0]].as_py() or 0)):  # no header
        rows[left] = pc.index_in(loosely(texts.take(left)), loosely(ids)).fill_null(-1).to_numpy()
    return rows


def rows_named(cells: Cells, node_ids: np.ndarray) -> np.ndarray:
    """`rows_of`, for ids that may come from our own files, where a quote guards those that look like formulas."""
    ids, texts = pa.array(node_ids).cast(pa.large_string()), id_texts(cells).fill_null("")
    rows = rows_of(texts, ids) if len(texts) else np.zeros(0, int)
    return rows if (rows >= 0).all() else np.where(rows < 0, rows_of(unguarded(texts), ids), rows)


def chosen_rows(table: Table, node_ids: np.ndarray) -> np.ndarray:
    """Of the nodes that a table lists, in the graph's order. A list of ids needs no header."""
    cells = table[id_position(table) if len(table) else 0]
    rows = rows_named(cells, node_ids)
    cells.refuse(rows < 0, "is not the id of a node")
    first = rows_named(replace(cells, array=pa.array([cells.name] if table.delimiter else [], pa.string())), node_ids)
    if not len(rows := np.union1d(rows, first[first >= 0])):
        raise GraphoodError(f"{table.name} lists no node")
    return rows


def unguarded(texts: pa.Array) -> pa.Array:
    return pc.replace_substring_regex(texts, r"^'([=+\-@])", r"\1")


def id_order(cells: Cells) -> tuple[pa.Array, np.ndarray]:
    """The ids in order, and their rows, so that the order of a file changes nothing. 9 comes before 10."""
    ids = id_texts(cells)
    cells.refuse(ids.is_null(), "is not an id")
    keys = pa.table({"length": pc.binary_length(ids), "id": ids})
    order = pc.sort_indices(keys, [("length", "ascending"), ("id", "ascending")]).to_numpy().astype(np.int64)
    ordered = ids.take(order)
    if len(repeats := np.flatnonzero(pc.equal(ordered[:-1], ordered[1:]))):
        first, second = order[repeats[0] : repeats[0] + 2].tolist()
        advice = "" if "id" in name_words(cells.name) else "; if another column holds the ids, set dataset.id"
        cells.stop(second, f"is already the id of row {cells.table.row_number(first)}{advice}")
    return ordered, order


def _could_be_ids(cells: Cells) -> bool:
    if not (holds_text(cells.array) or holds_numbers(cells.array) or isinstance(cells.array.type, pa.UuidType)):
        return False
    fractions = pc.match_substring_regex(cells.sample, r"^-?\d+\.\d*[1-9]").true_count
    return 2 * fractions <= len(cells.sample) and pc.count_distinct(cells.text).as_py() == len(cells.text)


def _are_whole(cells: Cells) -> bool:
    return not pc.match_substring_regex(cells.sample, r"^\d+$").false_count


def _counts_rows(cells: Cells) -> bool:
    if not _are_whole(cells) or pc.max(pc.binary_length(cells.text)).as_py() > 12:
        return False
    return bool(UNNAMED.fullmatch(cells.name)) or bool((np.diff(cells.text.cast(pa.int64())) == 1).all())
