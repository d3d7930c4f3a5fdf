"""Medians and ratios with their range over repeats. A time-out makes one a bound."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import geometric_mean, median


@dataclass(frozen=True)
class Statistic:
    """A median with its range, or a ratio or mean of such. With no value it is unknown."""

    value: float = math.nan
    low: float = math.nan
    high: float = math.nan
    maybe_higher: bool = False  # the true value may lie above `value`
    maybe_lower: bool = False
    high_is_bound: bool = False
    errors: int = 0  # repeats that ended in an error, and so gave no number
    coverage: tuple[int, int] | None = None  # of a summary that lacks some: (used, wanted)

    @property
    def known(self) -> bool:
        """Whether there is a value. A ratio of two time-outs has none: it may err either way."""
        return math.isfinite(self.value) and not (self.maybe_higher and self.maybe_lower)

    def __truediv__(self, other: Statistic) -> Statistic:
        return Statistic(
            self.value / other.value if other.value else math.nan,
            maybe_higher=self.maybe_higher or other.maybe_lower,
            maybe_lower=self.maybe_lower or other.maybe_higher,
            errors=self.errors + other.errors,
        )


def of_repeats(finished: Sequence[float], cut_off: Sequence[float], errors: int) -> Statistic:
    """The median, which is a bound only if longer time-outs could have moved it."""
    values = [*finished, *cut_off]
    if not values:
        return Statistic(errors=errors)
    middle = median(values)
    return Statistic(
        middle,
        min(values),
        max(values),
        maybe_higher=median([*finished, *(math.inf for _ in cut_off)]) > middle,
        high_is_bound=bool(cut_off),
        errors=errors,
    )


def geomean(estimates: Sequence[Statistic]) -> Statistic:
    used = [estimate for estimate in estimates if estimate.known and estimate.value > 0]
    if not used:
        return Statistic()
    return Statistic(
        geometric_mean(estimate.value for estimate in used),
        maybe_higher=any(estimate.maybe_higher for estimate in used),
        maybe_lower=any(estimate.maybe_lower for estimate in used),
        coverage=_coverage(used, estimates),
    )


def largest(estimates: Sequence[Statistic]) -> Statistic:
    used = [estimate for estimate in estimates if estimate.known]
    return replace(
        max(used, key=lambda estimate: estimate.value, default=Statistic()),
        maybe_higher=any(estimate.maybe_higher for estimate in used),
        coverage=_coverage(used, estimates),
    )


def smallest(estimates: Sequence[Statistic]) -> Statistic:
    used = [estimate for estimate in estimates if estimate.known]
    return replace(
        min(used, key=lambda estimate: estimate.value, default=Statistic()),
        maybe_lower=any(estimate.maybe_lower for estimate in used),
        coverage=_coverage(used, estimates),
    )


def _coverage(used: Sequence[Statistic], wanted: Sequence[Statistic]) -> tuple[int, int] | None:
    return None if len(used) == len(wanted) else (len(used), len(wanted))
