"""Two versions of a table: the rows in which they differ, and tables between the two."""

from collections.abc import Collection
from functools import reduce

from pyspark.sql import DataFrame, Window
from pyspark.sql import functions as F
from pyspark.sql.types import NumericType

from rowsift.core.addresses import ORIGIN_SPAN
from rowsift.core.errors import UsageError
from rowsift.core.subset import Subset
from rowsift.inputs.table import ADDRESS, TableSource
from rowsift.spark.expressions import as_json_of, named
from rowsift.spark.plans import PlanTable
from rowsift.sql.operators import SqlOperator
from rowsift.sql.survey import addresses_in


def positions_in_use(result: DataFrame, origin: int) -> set[int]:
    """Of an input's columns, those that a query reads."""
    root = SqlOperator(PlanTable(result).description())
    return {position for own, position in root.columns_in_use() if own == origin}


def differing(before: TableSource, after: TableSource, names: Collection[str]) -> Subset:
    """The rows of each that the other lacks, or has fewer of, judged by these columns."""
    rows = _united(*(table.addressed(Subset()) for table in (after, before)))
    rows = rows.select(
        ADDRESS,
        F.xxhash64(as_json_of(names)).alias("content"),
        F.shiftright(ADDRESS, ORIGIN_SPAN.bit_length() - 1).alias("version"),
    )
    copy = F.row_number().over(Window.partitionBy("content", "version").orderBy(ADDRESS))
    groups = rows.withColumn("copy", copy).groupBy("content", "copy")
    alone = groups.agg(F.count(F.lit(1)).alias("versions"), F.min(ADDRESS).alias(ADDRESS))
    return addresses_in(alone.filter("versions = 1"), ADDRESS)


def between(before: TableSource, after: TableSource, undone: Subset) -> DataFrame:
    """The later table without its rows among `undone`, and with those of the earlier."""
    kept = after.rows(without=undone.of_origin(after.origin)).select(
        *map(named, after.frame.columns)
    )
    restored = undone.of_origin(before.origin)
    return _united(kept, before.select(restored)) if restored else kept


def check_columns(before: TableSource, after: TableSource) -> None:
    if odd := set(before.frame.columns) ^ set(after.frame.columns):
        raise UsageError(f"only one version of {after.name} has the column {min(odd)}")


def _united(later: DataFrame, earlier: DataFrame) -> DataFrame:
    """Types are inferred for each version. One odd value makes a column text in only one."""
    pairs = ((f.name, f.dataType, earlier.schema[f.name].dataType) for f in later.schema)
    texts = {
        name: named(name).cast("string")
        for name, *types in pairs
        if types[0].typeName() != types[1].typeName()
        and not all(isinstance(kind, NumericType) for kind in types)
    }
    frames = (frame.withColumns(texts) if texts else frame for frame in (later, earlier))
    return reduce(lambda first, second: first.unionByName(second), frames)
