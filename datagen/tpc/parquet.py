"""Read or change rows of a Parquet file, with one row group in memory. Rows count from 1."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq


def row_count(file: Path) -> int:
    return int(pq.read_metadata(file).num_rows)


def read_rows(file: Path, rows: Iterable[int]) -> dict[int, dict[str, Any]]:
    found = {}
    with pq.ParquetFile(file) as source:
        loaded, values = None, None
        for row in sorted(rows):
            group, index = _locate(source, row)
            if values is None or group != loaded:
                loaded, values = group, source.read_row_group(group)
            found[row] = values.slice(index, 1).to_pylist()[0]
    return found


def plain_schema(file: Path) -> pa.Schema:
    """The file's columns, all nullable, and with no string views: Spark takes none from Arrow."""
    return pa.schema(
        (field.name, pa.string() if field.type == pa.string_view() else field.type)
        for field in pq.read_schema(file)
    )


def replace_row(file: Path, row: int, new_rows: Sequence[dict[str, Any]]) -> None:
    """Put `new_rows` in the row's place. Other hard links to the file keep the old contents."""
    draft, schema = file.with_suffix(".tmp"), plain_schema(file)
    with pq.ParquetFile(file) as source, _writer(draft, schema) as target:
        changed, index = _locate(source, row)
        for group in range(source.num_row_groups):
            rows = source.read_row_group(group).cast(schema)
            if group == changed:
                new = pa.Table.from_pylist(new_rows, schema)
                rows = pa.concat_tables([rows.slice(0, index), new, rows.slice(index + 1)])
            target.write_table(rows)
    draft.replace(file)


def split(file: Path, targets: Sequence[Path]) -> None:
    """Replace a file by others that share its row groups evenly, in order."""
    whole = file.replace(file.with_suffix(".tmp"))
    with pq.ParquetFile(whole) as source:
        groups = source.num_row_groups
        parts = min(groups, len(targets))
        for part in range(parts):
            with _writer(targets[part], source.schema_arrow) as target:
                for group in range(groups * part // parts, groups * (part + 1) // parts):
                    target.write_table(source.read_row_group(group))
    whole.unlink()


def _writer(file: Path, schema: pa.Schema) -> pq.ParquetWriter:
    # The generator stores decimals as integers, which Spark reads faster than byte arrays.
    return pq.ParquetWriter(file, schema, store_decimal_as_integer=True)


def _locate(source: pq.ParquetFile, row: int) -> tuple[int, int]:
    """The row group, and the index within it."""
    index = row - 1
    for group in range(source.num_row_groups):
        size = source.metadata.row_group(group).num_rows
        if 0 <= index < size:
            return group, index
        index -= size
    raise IndexError(f"there is no row {row}")
