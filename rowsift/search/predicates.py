"""Find the short conjunction that picks out some rows of a weighted sample best."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations
from math import ceil, floor, log10

import numpy as np
from numpy.typing import NDArray

from rowsift.core.survey import BELOW_ZERO, Attribute, Condition, Values

Numbers = NDArray[np.float64]
Mask = NDArray[np.bool_]
Score = Callable[[Numbers, Numbers], Numbers]
"""Of some sets of rows: from their weights, and their weighted sums of the target."""

MOST_CONDITIONS = 3
MOST_VALUES = 8
_ROWS_A_VALUE = 3
_LONGEST_VALUE = 100
_PAIRED, _FEW_VALUES, _STARTS = 24, 200, 6
_LEVELS = (0.1, 0.3, 0.5, 0.999)
"""The last one gives values and ranges that hold hardly any other row."""


class Column:
    """One attribute's values in a sample. Codes follow the values' order, if they have one."""

    def __init__(self, place: int, attribute: Attribute, values: Values) -> None:
        self.place, self.kind = place, attribute.kind
        distinct = {value for value in values if value is not None}
        if self.kind == "number":
            ordered = sorted((v for v in distinct if np.isfinite(as_number(v))), key=float)
        else:
            ordered = sorted(distinct)
        self.ordered = len(ordered) if self.kind in ("number", "time") else 0
        """How many of the first codes a range may cover."""
        self.values: list[str | None] = [*ordered, *sorted(distinct.difference(ordered)), None]
        codes = {value: code for code, value in enumerate(self.values)}
        self.codes = np.array([codes[value] for value in values], dtype=np.intp)
        self.is_short = np.array([len(value or "") <= _LONGEST_VALUE for value in self.values])

    def numbers(self) -> Numbers:
        return np.array([as_number(value) for value in self.values])[self.codes]


@dataclass(frozen=True)
class Test:
    """A condition, and the rows that pass it."""

    condition: Condition
    passing: Mask

    @property
    def length(self) -> float:
        """A range is easier to fit by chance than a value is."""
        values = self.condition.values
        return 1 + (len(values) - 1) / 16 if values else 1.5


@dataclass
class Learner:
    columns: Sequence[Column]
    weights: Numbers
    target: Numbers
    score: Score
    cost: float
    """The share of the score that one more condition must be worth."""

    def best(self) -> list[Test]:
        """Improves each of a few likely starts, one column at a time."""
        singles = [[test] for column in self.columns for test in self._tests(column, [])]
        starts = [
            start
            for found in (singles, self._pairs())
            for start in sorted(found, key=self._worth, reverse=True)[:_STARTS]
        ]
        best = max(map(self.improved, starts), key=self._worth, default=[])
        return sorted(best, key=lambda test: test.condition.attribute)

    def passing(self, tests: Iterable[Test]) -> Mask:
        mask = np.ones(len(self.weights), dtype=bool)
        for test in tests:
            mask &= test.passing
        return mask

    def _worth(self, tests: Sequence[Test]) -> float:
        mask = self.passing(tests)
        most = max((len(test.condition.values) for test in tests), default=0)
        if not tests or mask.sum() < _ROWS_A_VALUE * max(most, len(tests)):
            return 0
        weights = self.weights[mask]
        score = self.score(np.array([weights.sum()]), np.array([weights @ self.target[mask]]))
        return float(score[0] * (1 - self.cost) ** sum(test.length for test in tests))

    def improved(self, tests: list[Test]) -> list[Test]:
        while True:
            best = max(self._neighbours(tests), key=self._worth, default=tests)
            if self._worth(best) <= self._worth(tests) * (1 + 1e-9):
                return tests
            tests = best

    def _neighbours(self, tests: list[Test]) -> Iterator[list[Test]]:
        for column in self.columns:
            others = [test for test in tests if test.condition.attribute != column.place]
            if len(others) < len(tests):
                yield others
            if len(others) < MOST_CONDITIONS:
                yield from ([*others, test] for test in self._tests(column, others))

    def _pairs(self) -> Iterator[list[Test]]:
        """Each of two values may say little alone."""
        few = [column for column in self.columns if len(column.values) <= _FEW_VALUES][:_PAIRED]
        for left, right in combinations(few, 2):
            codes = left.codes * len(right.values) + right.codes
            sums = _sums(codes, self.weights), _sums(codes, self.weights * self.target)
            scores = self.score(*sums) * (np.bincount(codes) >= 2 * _ROWS_A_VALUE)
            first, second = divmod(int(scores.argmax()), len(right.values))
            if left.is_short[first] and right.is_short[second]:
                yield [_among(left, [first]), _among(right, [second])]

    def _tests(self, column: Column, others: Sequence[Test]) -> Iterator[Test]:
        """The best values of a column, and its best range, among the rows that pass the others."""
        mask, size = self.passing(others), len(column.values)
        codes, own = column.codes[mask], self.weights[mask]
        weights, sums = (_sums(codes, w, size) for w in (own, own * self.target[mask]))
        usable = np.flatnonzero((weights > 0) & column.is_short)
        if not len(usable):
            return
        means = sums[usable] / weights[usable]
        # A lone row has a high mean by chance, so the values are taken by what they add.
        average = sums.sum() / weights.sum()
        levels = [average + (means.max() - average) * share for share in _LEVELS]
        options = []
        for level in levels:
            order = usable[np.argsort(level * weights[usable] - sums[usable], kind="stable")]
            order = order[:MOST_VALUES]
            scores = self.score(weights[order].cumsum(), sums[order].cumsum())
            scores = scores * (1 - self.cost) ** (np.arange(len(order)) / 16)
            options.append((scores.max(), order[: scores.argmax() + 1]))
        yield _among(column, sorted(max(options, key=lambda option: option[0])[1]))
        if column.ordered > 2:
            yield from self._range(column, weights, sums, levels)

    def _range(
        self, column: Column, weights: Numbers, sums: Numbers, levels: Sequence[float]
    ) -> Iterator[Test]:
        seen = np.flatnonzero(weights[: column.ordered] > 0)
        if len(seen) < 2:
            return
        weights, sums = (np.concatenate([[0], each[seen].cumsum()]) for each in (weights, sums))
        spans = []
        for level in levels:
            excess = sums - level * weights
            stop = int((excess - np.minimum.accumulate(excess)).argmax())
            spans.append((int(excess[: stop + 1].argmin()), stop))
        starts, stops = np.array(spans).T
        scores = self.score(weights[stops] - weights[starts], sums[stops] - sums[starts])
        start, stop = spans[scores.argmax()]
        if 0 < stop - start < len(seen):
            first = seen[start] if start else 0
            last = seen[stop - 1] if stop < len(seen) else column.ordered - 1
            low = _bound(column, first, seen[start - 1]) if start else None
            high = _bound(column, last, seen[stop]) if stop < len(seen) else None
            if low is None and high and column.kind == "number":
                inside, outside = (as_number(column.values[n]) for n in (last, seen[stop]))
                high = BELOW_ZERO if inside < 0 <= outside else high
            passing = (column.codes >= first) & (column.codes <= last)
            yield Test(Condition(column.place, (), low, high), passing)


def as_number(text: str | None) -> float:
    try:
        return float(text or "nan")
    except ValueError:
        return float("nan")


def _sums(codes: NDArray[np.intp], numbers: Numbers, size: int = 0) -> Numbers:
    return np.asarray(np.bincount(codes, numbers, size), dtype=np.float64)


def _among(column: Column, codes: Sequence[int]) -> Test:
    values = tuple(column.values[code] for code in codes)
    return Test(Condition(column.place, values), np.isin(column.codes, codes))


def _bound(column: Column, inside: int, outside: int) -> str | None:
    """A round number in the gap, since the sample may lack the rows that are nearest to it."""
    text = column.values[inside]
    if column.kind != "number":
        return text
    own, other = as_number(text), as_number(column.values[outside])
    if not 4 <= abs(own - other) < 1e15 or abs(own) > 1e15:
        return text
    middle, unit = (own + other) / 2, 10 ** floor(log10(abs(own - other) / 4))
    return str((floor if own > other else ceil)(middle / unit) * unit)
