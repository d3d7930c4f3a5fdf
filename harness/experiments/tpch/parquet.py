"""Read or change one row of a Parquet file, with one row group in memory. Rows count from 1."""

from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq


def row_count(file: Path) -> int:
    return int(pq.read_metadata(file).num_rows)


def read_row(file: Path, row: int) -> dict[str, Any]:
    with pq.ParquetFile(file) as source:
        group, index = _locate(source, row)
        return dict(source.read_row_group(group).slice(index, 1).to_pylist()[0])


def change_row(file: Path, row: int, column: str, value: Any) -> None:
    draft = file.with_suffix(".tmp")
    with pq.ParquetFile(file) as source, pq.ParquetWriter(draft, source.schema_arrow) as target:
        changed, index = _locate(source, row)
        for group in range(source.num_row_groups):
            rows = source.read_row_group(group)
            if group == changed:
                values, field = rows[column].to_pylist(), rows.field(column)
                values[index] = value
                position = rows.column_names.index(column)
                rows = rows.set_column(position, field, pa.array(values, field.type))
            target.write_table(rows)
    draft.replace(file)


def _locate(source: pq.ParquetFile, row: int) -> tuple[int, int]:
    """The row group, and the index within it."""
    index = row - 1
    for group in range(source.num_row_groups):
        size = source.metadata.row_group(group).num_rows
        if 0 <= index < size:
            return group, index
        index -= size
    raise IndexError(f"there is no row {row}")
