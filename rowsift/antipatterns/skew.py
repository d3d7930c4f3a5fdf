"""Find a key that holds much of a join, a window or a grouping, all of which one task gets."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any, NamedTuple

from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F

from rowsift.antipatterns.findings import Finding
from rowsift.antipatterns.sampling import Sampler, nodes
from rowsift.core.meter import Meter
from rowsift.core.text import counted, summarize
from rowsift.spark.catalyst import Node
from rowsift.spark.crashes import first_line
from rowsift.spark.errors import SPARK_ERRORS
from rowsift.spark.shuffles import KeyedRows, keyed_rows

_LEAST_SHARE = 0.2
_LEAST_ROWS = 1_000
_TIMES_THE_OTHERS = 5
_MANY_KEYS = 20
_CHEAP_BYTES = 256 << 20
_MOST_MEASURED = 32

_FIXES = {
    "join": "broadcast the other side, join this key's rows apart, or salt the key",
    "window": "partition by more columns, or handle this key's rows apart",
    "grouping": "use aggregates that Spark can combine early, or group by a salted key first",
}


class _Largest(NamedTuple):
    key: list[Any]
    rows: int
    total: int
    keys: int


def skewed_keys(
    spark: SparkSession, plans: Iterable[Node], sampler: Sampler, meter: Meter
) -> Iterator[Finding | str]:
    """The first records of a sorted input mislead, so what is reported was counted on all."""
    measured: list[Node] = []
    for keyed in islice(_distinct(plans, measured), _MOST_MEASURED):
        keys = keyed.keys.frame(spark)
        try:
            is_likely = _is_cheap(keyed.keys) or _hot(sampler.sample(keys), keyed, least_rows=1)
            if is_likely and (largest := _hot(keys, keyed, _LEAST_ROWS)):
                yield _finding(keyed, largest)
        except SPARK_ERRORS as error:
            meter.check()
            yield f"The keys of a {keyed.kind} could not be counted: {first_line(error)[:200]}"


def _distinct(plans: Iterable[Node], seen: list[Node]) -> Iterator[KeyedRows]:
    for keyed in (keyed for plan in plans for keyed in keyed_rows(plan)):
        if not any(keyed.keys.reads_same_as(earlier) for earlier in seen):
            seen.append(keyed.keys)
            yield keyed


def _is_cheap(rows: Node) -> bool:
    leaves = [node for node in nodes(rows) if not node.children]
    return not rows.calls_python() and sum(leaf.size_in_bytes() for leaf in leaves) <= _CHEAP_BYTES


def _hot(keys: DataFrame, keyed: KeyedRows, least_rows: int) -> _Largest | None:
    rows = keys.dropna() if keyed.drops_nulls else keys
    key = F.array(*(F.col(name).cast("string") for name in keys.columns))
    counts = rows.groupBy(*keys.columns).count()
    [found] = counts.agg(
        F.max_by(key, "count"), F.max("count"), F.sum("count"), F.count(F.lit(1))
    ).collect()
    largest = _Largest(*found)
    # Combined early, a few large groups cost nothing.
    if largest.keys < (_MANY_KEYS if keyed.is_combined else 2):
        return None
    usual = (largest.total - largest.rows) / (largest.keys - 1)
    least = max(least_rows, _LEAST_SHARE * largest.total, _TIMES_THE_OTHERS * usual)
    return largest if largest.rows >= least else None


def _finding(keyed: KeyedRows, largest: _Largest) -> Finding:
    types = [column.dataType().typeName() for column in keyed.keys.output]
    key = " AND ".join(
        f"{name} IS NULL" if value is None else f"{name} = {_shown(value, kind)}"
        for name, value, kind in zip(keyed.names, largest.key, types, strict=True)
    )
    share, code = largest.rows / largest.total, keyed.code
    message = (
        f"{key} holds {share:.0%} of the rows of this {keyed.kind}: {largest.rows:,} of "
        f"{largest.total:,}, among {counted(largest.keys, 'key')}."
    )
    fix = _FIXES[keyed.kind]
    if keyed.is_combined:
        message += " Spark combines them before the shuffle, so it costs little time here."
        fix = "see whether the key is a placeholder for a missing value"
    details = {"operator": keyed.kind, "key": key, "share": share, "rows": largest.rows}
    file, line = (code.file, code.line) if code else (None, None)
    return Finding("skew", file, line, message, f"{fix.capitalize()}.", details)


def _shown(value: str, kind: str) -> str:
    return summarize(value) if kind.startswith("string") else value[:200]
