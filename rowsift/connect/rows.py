"""Name rows by what they hold, since not every server tells a row's file and place."""

from collections.abc import Iterable

from pyspark.sql import DataFrame
from pyspark.sql.types import DataType, StructField

from rowsift.spark.expressions import quoted

_HASHABLE = {"boolean", "byte", "short", "integer", "long", "float", "double", "binary", "date"}
_HASHABLE |= {"decimal", "timestamp", "timestamp_ntz"}
_NESTED = {"array", "map", "struct"}


def content_hash(fields: Iterable[StructField]) -> str:
    """SQL for 64 bits that tell rows apart. The function alone would skip nulls."""
    terms = (f"{_hashable(quoted(f.name), f.dataType)}, isnull({quoted(f.name)})" for f in fields)
    return f"xxhash64({', '.join(terms) or 0})"


def _hashable(column: str, kind: DataType) -> str:
    if kind.typeName() in _HASHABLE:
        return column
    if kind.typeName() in _NESTED:
        return f"to_json(named_struct('v', {column}))"
    return f"CAST(CAST({column} AS STRING) AS BINARY)"  # Bytes have no collation.


def among(term: str, numbers: Iterable[int]) -> str:
    listed = ", ".join(f"{number}L" for number in numbers)
    return f"{term} IN ({listed})" if listed else "false"


def numbered(frame: DataFrame) -> tuple[DataFrame, list[StructField]]:
    """With the columns c0, c1 and so on, since names may repeat after a join."""
    fields = [StructField(f"c{n}", field.dataType) for n, field in enumerate(frame.schema)]
    return frame.toDF(*(field.name for field in fields)), fields


def in_full(frame: DataFrame) -> DataFrame:
    """One row, for which the server must compute every value."""
    rows, fields = numbered(frame)
    return rows.selectExpr(f"max({content_hash(fields)})")
