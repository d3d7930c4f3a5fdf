"""A job's outputs as numbers by key, and the one that has moved most between two runs."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from math import inf, isclose
from typing import Any, NamedTuple

from pyspark.errors import AnalysisException
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F
from pyspark.sql.types import NumericType, StringType

from rowsift.core.errors import UsageError
from rowsift.core.meter import Meter
from rowsift.core.oracle import compile_test
from rowsift.core.text import summarize
from rowsift.spark.classic import RDD
from rowsift.spark.crashes import first_line
from rowsift.spark.expressions import named, quoted
from rowsift.sql.oracle import FrameOracle, shown

_SAME = 1e-9


class Moved(NamedTuple):
    """An output that is missing, or null, has the value 0."""

    label: str
    key: dict[str, str]
    """The key's columns as text, where it has any."""
    before: float
    after: float
    value_in: Callable[[Any], float]
    """Gives the output's value in another result of the job."""
    parts: frozenset[str] = frozenset()
    """Of a key without columns, as text. A line may have them among its own."""


@dataclass(frozen=True)
class Outputs:
    """The three are the user's expressions, if given."""

    faulty: str | None
    key: str | None
    value: str | None

    def most_moved(self, before: Any, after: Any, meter: Meter) -> Moved | None:
        if isinstance(after, RDD):
            return self._of_records(before, after)
        if not isinstance(after, DataFrame):
            raise UsageError("the job must return or write an RDD or a DataFrame")
        try:
            return self._of_rows(
                before, after, FrameOracle(after, self.faulty, self.key, meter).key
            )
        except AnalysisException as error:
            raise UsageError(f"the outputs cannot be compared: {first_line(error)}") from None

    def _of_rows(self, before: DataFrame, after: DataFrame, key: list[int] | None) -> Moved | None:
        names = [after.columns[n] for n in key or ()]
        numbers = [
            f.name
            for f in after.schema
            if isinstance(f.dataType, NumericType) and f.name not in names
        ]
        if key is None:
            raise UsageError("the outputs have no grouping columns: name their key with --key-by")
        if self.value is None and not numbers:
            raise UsageError("the outputs have no number to compare: give one with --value")
        value = F.nanvl(F.expr(self.value or quoted(numbers[-1])).cast("double"), F.lit(0.0))
        keys = [named(name).cast("string") for name in names]

        def side(result: DataFrame, old: Column, new: Column, picked: Column) -> DataFrame:
            texts = F.array(*keys).cast("array<string>")
            return result.select(texts, old, new, picked).toDF("key", "old", "new", "picked")

        zero, everything = F.lit(0.0), F.lit(self.faulty is None)
        both = side(before, value, zero, everything).union(
            side(after, zero, value, F.expr(self.faulty) if self.faulty else everything)
        )
        sums = (F.coalesce(F.sum(name), zero).alias(name) for name in ("old", "new"))
        totals = both.groupBy("key").agg(*sums, F.max("picked").alias("picked")).filter("picked")
        most = totals.orderBy(F.abs(F.col("new") - F.col("old")).desc(), "key").first()
        if most is None or isclose(most.old, most.new, rel_tol=_SAME):
            return None

        def value_in(result: DataFrame) -> float:
            for column, text in zip(keys, most.key, strict=True):
                result = result.filter(column.eqNullSafe(text))
            return float(result.agg(F.sum(value)).collect()[0][0] or 0)

        own = dict(zip(names, most.key, strict=True))
        quotes = {f.name for f in after.schema if isinstance(f.dataType, StringType)}
        label = "".join(
            f"{name}={shown(text) if name in quotes or text is None else text}, "
            for name, text in own.items()
        )
        return Moved(label + (self.value or numbers[-1]), own, most.old, most.new, value_in)

    def _of_records(self, before: RDD[Any], after: RDD[Any]) -> Moved | None:
        key_of = compile_test(self.key or "out[0]", "key")
        value_of = compile_test(self.value or "out[1]", "value")
        is_picked = compile_test(self.faulty or "True", "faulty")
        is_any = self.faulty is None

        def amount(out: Any) -> float:
            value = float(value_of(out) or 0)
            return value if value == value else 0.0

        old = before.map(lambda out: (key_of(out), (amount(out), 0.0, is_any)))
        new = after.map(lambda out: (key_of(out), (0.0, amount(out), bool(is_picked(out)))))
        totals = old.union(new).reduceByKey(lambda a, b: (a[0] + b[0], a[1] + b[1], a[2] or b[2]))
        found = totals.top(1, lambda pair: abs(pair[1][1] - pair[1][0]) if pair[1][2] else -inf)
        if not found or not found[0][1][2] or isclose(*found[0][1][:2], rel_tol=_SAME):
            return None
        key: Hashable = found[0][0]

        def value_in(result: RDD[Any]) -> float:
            return float(result.filter(lambda out: key_of(out) == key).map(amount).sum())

        parts = frozenset(map(str, key if isinstance(key, tuple) else [key]))
        return Moved(summarize(key), {}, *found[0][1][:2], value_in, parts)
