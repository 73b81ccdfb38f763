"""A Parquet file, or a folder of them as Spark and DuckDB write it, read in batches."""

from pathlib import Path

import pyarrow as pa
import pyarrow.dataset
import pyarrow.parquet

from graphood.data.tables.limits import MOST_COLUMNS, MOST_ROWS, gathered, limit, require_room
from graphood.data.tables.table import listed
from graphood.errors import GraphoodError, reading

CELLS = 2**23  # in a batch
BUFFER = 2**18  # bytes of each column that are read at a time


def read_parquet(path: Path) -> pa.Table:
    if path.is_dir():
        return _read_parts(path)
    file = pyarrow.parquet.ParquetFile(path, buffer_size=BUFFER, pre_buffer=False)
    return gathered(file.iter_batches(_rows_a_batch(path, [file.metadata])), file.schema_arrow)


def _read_parts(folder: Path) -> pa.Table:
    """Files whose names begin with . or _ are no parts. A subfolder `region=north` gives its rows that column."""
    paths = sorted(
        path
        for path in folder.rglob("*")
        if path.is_file() and not any(name.startswith((".", "_")) for name in path.relative_to(folder).parts)
    )
    if not paths:
        raise GraphoodError(f"{folder} is a folder with no Parquet file in it")
    facts = []
    for path in paths:
        with reading(path):
            facts.append(pyarrow.parquet.read_metadata(path))
    schemas = [one.schema.to_arrow_schema() for one in facts]
    for path, schema in zip(paths, schemas, strict=True):
        if odd := sorted(set(schema.names) ^ set(schemas[0].names)):
            raise GraphoodError(f"{path} and {paths[0]} are parts of one table, and only one has {listed(odd)}")
    keys = dict.fromkeys(name.partition("=")[0] for name in paths[0].relative_to(folder).parts[:-1] if "=" in name)
    keys_schema = pa.schema((key, pa.string()) for key in keys if key not in schemas[0].names)
    parts = pyarrow.dataset.dataset(
        list(map(str, paths)),
        pa.unify_schemas([*schemas, keys_schema], promote_options="permissive"),
        partitioning=pyarrow.dataset.partitioning(keys_schema, flavor="hive"),
        partition_base_dir=str(folder),
    )
    options = pyarrow.dataset.ParquetFragmentScanOptions(use_buffered_stream=True, buffer_size=BUFFER, pre_buffer=False)
    rows = _rows_a_batch(folder, facts)
    batches = (
        batch
        for part in parts.get_fragments()
        for batch in part.to_batches(parts.schema, batch_size=rows, batch_readahead=1, fragment_scan_options=options)
    )
    return gathered(batches, parts.schema)


def _rows_a_batch(path: Path, facts: list[pyarrow.parquet.FileMetaData]) -> int:
    """Once the table is known to fit."""
    rows, columns = sum(one.num_rows for one in facts), facts[0].num_columns
    limit(path, columns, MOST_COLUMNS, "columns")
    limit(path, rows, MOST_ROWS, "rows")
    size = sum(one.row_group(number).total_byte_size for one in facts for number in range(one.num_row_groups))
    require_room(path, size, rows, columns)
    return max(1024, CELLS // max(1, columns))
