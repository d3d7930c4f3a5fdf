"""The built-in oracles. Each becomes a plain test, with its thresholds frozen on the full run."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from rowsift.core.errors import UsageError
from rowsift.core.oracle import Test
from rowsift.core.report import OracleText

_HUGE = 1e308


class FrozenOracle(NamedTuple):
    """A built-in oracle as a plain test of outputs."""

    faulty: Test | str
    text: OracleText
    then: Callable[[Any], Any] = lambda result: result
    """Applied to the job's result before the test."""


@dataclass(frozen=True)
class BuiltinOracle:
    """A request for a built-in oracle, such as "the greatest value is wrong".

    `value` is a SQL expression for a DataFrame, a function or expression of `out` for an RDD.
    It defaults to the last column, or to a pair's second element.
    """

    kind: Literal["minimum", "maximum", "deviations", "missing", "duplicates"]
    value: Test | str | None = None
    k: float = 0

    def bounds(self, stats: Iterable[Any]) -> tuple[float, float]:
        """The values at or beyond which an output is wrong.

        `stats` are the outputs' minimum, maximum, median and standard deviation.
        """
        if None in tuple(stats):
            raise UsageError(f"the oracle {self.kind} found no numbers among the outputs")
        low, high, median, spread = map(float, stats)
        if self.kind == "deviations":
            reach = self.k * spread or _HUGE
            return median - reach, median + reach
        # Sums of floats differ in their last digits from run to run.
        if self.kind == "minimum":
            return low + abs(low) * 1e-12, _HUGE
        return -_HUGE, high - abs(high) * 1e-12


def minimum(value: Test | str | None = None) -> BuiltinOracle:
    """The output with the least value is wrong."""
    return BuiltinOracle("minimum", value)


def maximum(value: Test | str | None = None) -> BuiltinOracle:
    """The output with the greatest value is wrong."""
    return BuiltinOracle("maximum", value)


def deviations(k: float, value: Test | str | None = None) -> BuiltinOracle:
    """An output is wrong if it lies k standard deviations or more from the median."""
    if not k > 0:
        raise UsageError(f"the number of deviations must be positive, not {k}")
    return BuiltinOracle("deviations", value, k)


def missing(value: Test | str | None = None) -> BuiltinOracle:
    """An output whose value is NaN or null is wrong."""
    return BuiltinOracle("missing", value)


def duplicates(key: Test | str | None = None) -> BuiltinOracle:
    """Outputs that share a key are wrong. For a DataFrame, `key` lists columns."""
    return BuiltinOracle("duplicates", key)
