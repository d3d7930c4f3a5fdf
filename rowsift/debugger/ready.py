"""Ready-made oracles. Each becomes an ordinary one, with its thresholds frozen on the full run."""

from collections.abc import Callable
from dataclasses import dataclass
from operator import add
from typing import Any, Literal, NamedTuple

from pyspark import RDD
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from rowsift.core.errors import UsageError
from rowsift.core.report import OracleText
from rowsift.rdd.oracle import Test, as_function
from rowsift.spark.catalyst import Node
from rowsift.spark.expressions import named, quoted
from rowsift.sql.keys import key_positions

_MEDIAN_SAMPLE = 100_000
_COPIES = "copies"
_HUGE = 1e308
_SECOND = "out[1] if isinstance(out, tuple) and len(out) == 2 else out"


class Frozen(NamedTuple):
    faulty: Test | str
    text: OracleText
    then: Callable[[Any], Any] = lambda result: result
    """Applied to the job's result before the test."""


@dataclass(frozen=True)
class Ready:
    """`value` is a SQL expression for a DataFrame, a function or expression of `out` for an RDD.

    It defaults to the last column, or to a pair's second element.
    """

    kind: Literal["minimum", "maximum", "deviations", "missing", "duplicates"]
    value: Test | str | None = None
    k: float = 0

    def freeze(self, result: Any) -> Frozen:
        if isinstance(result, DataFrame):
            return self._for_frame(result)
        if isinstance(result, RDD):
            return self._for_rdd(result)
        raise UsageError(f"the oracle {self.kind} needs a job that gives an RDD or a DataFrame")

    def _bounds(self, low: float, high: float, median: float, spread: float) -> tuple[float, float]:
        """Outputs at or beyond these are wrong."""
        if self.kind == "deviations":
            reach = self.k * spread or _HUGE
            return median - reach, median + reach
        # Sums of floats differ in their last digits from run to run.
        if self.kind == "minimum":
            return low + abs(low) * 1e-12, _HUGE
        return -_HUGE, high - abs(high) * 1e-12

    def _for_frame(self, result: DataFrame) -> Frozen:
        if self.value is not None and not isinstance(self.value, str):
            raise UsageError(f"for a DataFrame, the oracle {self.kind} takes a SQL expression")
        if self.kind == "duplicates":
            positions = key_positions(Node.of(result)) or [0]
            names = self.value.split(",") if self.value else [result.columns[n] for n in positions]
            keys = [name.strip() for name in names]
            counted = F.count(F.lit(1)).alias(_COPIES)
            return Frozen(
                f"{_COPIES} > 1",
                OracleText(unique_key=",".join(keys)),
                lambda frame: frame.groupBy(*map(named, keys)).agg(counted),
            )
        value = f"({self.value})" if self.value else quoted(result.columns[-1])
        number = f"nanvl(try_cast({value} AS double), NULL)"
        if self.kind == "missing":
            is_float = result.selectExpr(value).dtypes[0][1] in ("float", "double")
            faulty = f"{number if is_float else value} IS NULL"
        else:
            numbers = result.select(F.expr(number).alias("x"))
            stats = numbers.agg(F.min("x"), F.max("x"), F.median("x"), F.stddev_pop("x"))
            low, high = self._bounds(*self._checked(stats.collect()[0]))
            faulty = f"{number} <= {low!r}D OR {number} >= {high!r}D"
        return Frozen(faulty, OracleText(faulty))

    def _for_rdd(self, result: RDD[Any]) -> Frozen:
        given = self.value or ("out[0]" if self.kind == "duplicates" else _SECOND)
        value, text = as_function(given, self.kind), given if isinstance(given, str) else None
        if self.kind == "duplicates":
            return Frozen(
                lambda out: out[1] > 1,
                OracleText(unique_key=text),
                lambda rdd: rdd.map(lambda out: (value(out), 1)).reduceByKey(add),
            )
        if self.kind == "missing":
            condition = "x is None or x != x"
        else:
            numbers = result.map(value).filter(lambda x: isinstance(x, int | float) and x == x)
            stats = numbers.cache().stats()
            share = min(1.0, _MEDIAN_SAMPLE / max(stats.count(), 1))
            sample = sorted(numbers.sample(False, share, 0).collect())
            median = sample[len(sample) // 2] if sample else None
            low, high = self._bounds(
                *self._checked((stats.min(), stats.max(), median, stats.stdev()))
            )
            condition = f"x is not None and (x <= {low!r} or x >= {high!r})"
        is_wrong = as_function(f"(lambda x: {condition})(out)", self.kind)
        written = text and f"(lambda x: {condition})({text})"
        return Frozen(lambda out: is_wrong(value(out)), OracleText(written))

    def _checked(self, stats: Any) -> tuple[float, float, float, float]:
        if None in tuple(stats):
            raise UsageError(f"the oracle {self.kind} found no numbers among the outputs")
        low, high, median, spread = map(float, stats)
        return low, high, median, spread


def minimum(value: Test | str | None = None) -> Ready:
    """The output with the least value is wrong."""
    return Ready("minimum", value)


def maximum(value: Test | str | None = None) -> Ready:
    """The output with the greatest value is wrong."""
    return Ready("maximum", value)


def deviations(k: float, value: Test | str | None = None) -> Ready:
    """An output is wrong if it lies k standard deviations or more from the median."""
    if not k > 0:
        raise UsageError(f"the number of deviations must be positive, not {k}")
    return Ready("deviations", value, k)


def missing(value: Test | str | None = None) -> Ready:
    """An output whose value is NaN or null is wrong."""
    return Ready("missing", value)


def duplicates(key: Test | str | None = None) -> Ready:
    """Outputs that share a key are wrong. For a DataFrame, `key` lists columns."""
    return Ready("duplicates", key)
