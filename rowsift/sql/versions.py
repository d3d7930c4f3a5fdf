"""Two versions of a table: the rows in which they differ, and tables between the two."""

from collections.abc import Collection, Iterator
from functools import reduce
from pathlib import PurePosixPath

from pyspark.sql import DataFrame, Window
from pyspark.sql import functions as F
from pyspark.sql.types import NumericType

from rowsift.core.addresses import ORIGIN_SPAN
from rowsift.core.errors import UsageError
from rowsift.core.subset import Subset
from rowsift.inputs.table import ADDRESS, TableSource
from rowsift.spark import settings
from rowsift.spark.catalyst import Node
from rowsift.spark.expressions import named
from rowsift.spark.plans import PlanTable
from rowsift.sql.bitmaps import from_words, words_of
from rowsift.sql.contents import content_hash
from rowsift.sql.operators import SqlOperator

_RANK, _IS_LATER = "rowsift_rank", "rowsift_is_later"


def positions_in_use(result: DataFrame, origin: int) -> set[int]:
    """Of an input's columns, those that a query reads."""
    root = SqlOperator(PlanTable(result).description())
    return {position for own, position in root.columns_in_use() if own == origin}


def filtered_out(result: DataFrame, origin: int, rows: DataFrame, given: Subset) -> Subset:
    """Those `given` that the query drops as it reads that input. `rows` has them, addressed."""
    plans = PlanTable(result)
    plans.use(origin, ())
    reads, passing = list(_reads(SqlOperator(plans.description()), origin)), Subset()
    if not reads or not all(any(step.kind == "Filter" for step in read) for read in reads):
        return Subset()
    for leaf, *steps in reads:
        plan = plans.input(leaf.number, rows, 0)
        for step in steps:
            plan = plans.carrying(step.number, [plan])
        found = plans.collect(plan, (), (), [0], (), len(given))
        passing += Subset([addresses[0] for _, _, addresses, _ in found])
    return given - passing


def _reads(top: SqlOperator, origin: int) -> Iterator[list[SqlOperator]]:
    if top.is_one_table and top.origins == {origin}:
        yield list(top.walk())
    else:
        for below in top.subqueries + top.children:
            yield from _reads(below, origin)


def differing(
    before: TableSource, after: TableSource, names: Collection[str], has_identifier: bool
) -> tuple[Subset, Subset]:
    """The rows of each that the other lacks, or has fewer of; and which of these are copies.

    Rows are judged by these columns. Without an identifier among them, many are alike.
    """
    rows = _united(_ranked(after, before), _ranked(before, before))
    rows = rows.select(_RANK, content_hash(rows, names).alias("content"), _IS_LATER)
    size = sum(Node.of(table.frame).size_in_bytes() for table in (before, after))
    first = f"if({_IS_LATER}, {after.origin * ORIGIN_SPAN}L, {before.origin * ORIGIN_SPAN}L)"
    address = f"{first} + {_RANK} % {ORIGIN_SPAN}L AS {ADDRESS}"
    with settings.using(rows.sparkSession, settings.for_few_outputs(rows.sparkSession, size)):
        for surplus in [_one_of_each] * has_identifier + [_numbered]:
            found = surplus(rows).selectExpr(address, "is_copy")
            words = words_of(found, ADDRESS, "is_copy").collect()
            if all(word.is_copy is not None for word in words):
                break
    copies = from_words(word[1:] for word in words if word.is_copy)
    return copies + from_words(word[1:] for word in words if not word.is_copy), copies


def _ranked(table: TableSource, before: TableSource) -> DataFrame:
    """Of equal rows, the one in a file with a new name is the copy, or else with a longer name."""
    rank = F.col(ADDRESS) % ORIGIN_SPAN
    if table.files and len(table.frame.inputFiles()) > 1:
        name = F.col("_metadata.file_name")
        is_new = ~name.isin([PurePosixPath(uri).name for uri in before.frame.inputFiles()])
        rank += (
            128 * is_new.cast("long") + F.least(F.octet_length(name), F.lit(127))
        ) * ORIGIN_SPAN
    columns = map(named, table.frame.columns)
    is_later = F.lit(table is not before).alias(_IS_LATER)
    return table.addressed(Subset()).select(*columns, rank.alias(_RANK), is_later)


def _one_of_each(rows: DataFrame) -> DataFrame:
    """This needs no sort. `is_copy` is null where a version has several rows more of a content."""
    groups = rows.groupBy("content").agg(
        F.expr(f"count_if({_IS_LATER}) - count_if(NOT {_IS_LATER}) AS gain"),
        F.expr("count(1) AS versions"),
        F.expr(f"max(if({_IS_LATER}, {_RANK}, NULL)) AS later"),
        F.expr(f"max(if({_IS_LATER}, NULL, {_RANK})) AS earlier"),
    )
    return groups.where("gain <> 0").selectExpr(
        f"if(gain > 0, later, earlier) AS {_RANK}",
        f"gain > 0 AS {_IS_LATER}",
        "if(abs(gain) = 1, versions > 1, NULL) AS is_copy",
    )


def _numbered(rows: DataFrame) -> DataFrame:
    """One shuffle serves both the numbering and the grouping."""
    copy = F.row_number().over(Window.partitionBy("content", _IS_LATER).orderBy(_RANK))
    groups = rows.repartition("content").withColumn("copy", copy).groupBy("content", "copy")
    alone = groups.agg(
        F.expr("count(1) AS versions"), *(F.max(name).alias(name) for name in (_RANK, _IS_LATER))
    )
    return alone.where("versions = 1").selectExpr(_RANK, _IS_LATER, "copy > 1 AS is_copy")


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
