"""What executors keep for a key: a few numbers that merge, however many blocks are read.

A chunk is a list of records, of which `taken` of `held` were sampled. It gives a part. The parts
of a block (a file's block has one, a partition many) close into a tally. `owners` numbers the
record behind each value, and is None if that is of no consequence.
"""

from abc import ABC, abstractmethod
from array import array
from collections.abc import Sequence
from operator import add, mul
from typing import Any

from rowsift.approx.request import EXTREMES, RATIOS, TOTALS

Tally = Sequence[Any]
RecordNumbers = list[int] | None

SLOTS = 256
"""Blocks beyond this many share their extremes with earlier ones."""


class Tallier(ABC):
    """Summarises the values of a key for one kind of aggregate."""

    @abstractmethod
    def part(
        self, values: list[Any], reading: str, owners: RecordNumbers, taken: int, held: int
    ) -> Tally:
        """Summarise one chunk's values. Raises TypeError if they do not suit the reading."""

    def close(self, part: Tally, position: int, size: float) -> Tally:
        """Turn a block's joined parts into its tally."""
        return part

    def join(self, part: Tally, other: Tally) -> Tally:
        """Combine two parts of the same block."""
        return self.merge(part, other)

    def merge(self, tally: Tally, other: Tally) -> Tally:
        """Combine the tallies of different blocks."""
        return tuple(map(add, tally, other))

    def rank(self, tally: Tally) -> float:
        """How large the key is: by default, how many records it has."""
        return float(tally[0])


class Totals(Tallier):
    """Tallies a sum or a count.

    A tally is: records, blocks, y, y², yb, y³, y²b, yb², and the 2nd and 3rd moments within blocks.
    y is a block's estimated total, and b its size.
    """

    def part(
        self, values: list[Any], reading: str, owners: RecordNumbers, taken: int, held: int
    ) -> Tally:
        ys = _by_record([1.0] * len(values) if reading == "one" else array("d", values), owners)
        y = sum(ys)
        if taken == held:
            return len(ys), y, 0.0, 0.0
        weight, mean = _weight(taken, held), y / taken
        squares = list(map(mul, ys, ys))
        yy, yyy = sum(squares), sum(map(mul, squares, ys))
        third = yyy - 3 * mean * yy + 2 * y * mean * mean
        return len(ys), mean * held, weight * (yy - y * mean), weight**1.5 * third

    def close(self, part: Tally, position: int, size: float) -> Tally:
        records, y, second, third = part
        yy, yb = y * y, y * size
        return records, 1, y, yy, yb, yy * y, yy * size, yb * size, second, third

    def rank(self, tally: Tally) -> float:
        return float(abs(tally[2]))


class Corrections(Totals):
    """Tallies a cheaper job: the `Totals` of its errors in audited blocks, then its own total."""

    def compare(self, cheap: float, precise: float | None, size: float) -> Tally:
        if precise is None or precise == cheap:
            return (0,) * 10 + (cheap,)
        return *self.close((1, precise - cheap, 0.0, 0.0), 0, size), cheap

    def rank(self, tally: Tally) -> float:
        return float(abs(tally[2] + tally[-1]))


class Ratios(Tallier):
    """Tallies a mean or a ratio.

    A tally is: records, blocks, y, x, then the seven `products` between blocks, and within them.
    The pairs of one record count as one observation, since they were sampled together.
    """

    def part(
        self, values: list[Any], reading: str, owners: RecordNumbers, taken: int, held: int
    ) -> Tally:
        columns: list[Any] = [values, [1.0] * len(values)]
        if reading != "number":
            sides = (0, 1) if reading == "fraction" else (1, 0)
            columns = [[value[side] for value in values] for side in sides]
        ys, xs = (_by_record(array("d", column), owners) for column in columns)
        y, x = sum(ys), sum(xs)
        if taken == held:
            return (len(ys), y, x) + (0.0,) * 7
        mean_y, mean_x, weight = y / taken, x / taken, _weight(taken, held)
        dys, dxs = [each - mean_y for each in ys], [each - mean_x for each in xs]
        yys, xxs = list(map(mul, dys, dys)), list(map(mul, dxs, dxs))
        factors = (dys, dys), (dys, dxs), (dxs, dxs), (yys, dys), (yys, dxs), (xxs, dys), (xxs, dxs)
        silent = taken - len(ys)  # A record that emits nothing for the key counts as zero.
        moments = [
            sum(map(mul, *pair)) + silent * zero
            for pair, zero in zip(factors, products(-mean_y, -mean_x), strict=True)
        ]
        weights = (weight,) * 3 + (weight**1.5,) * 4
        return len(ys), mean_y * held, mean_x * held, *map(mul, moments, weights)

    def close(self, part: Tally, position: int, size: float) -> Tally:
        records, y, x, *within = part
        return records, 1, y, x, *products(y, x), *within


class Extremes(Tallier):
    """Tallies a min, max or range: the number of pairs, and the extremes of each slot."""

    def part(
        self, values: list[Any], reading: str, owners: RecordNumbers, taken: int, held: int
    ) -> Tally:
        array("d", values)
        return len(values), {0: (min(values), max(values))}

    def close(self, part: Tally, position: int, size: float) -> Tally:
        return part[0], {position % SLOTS: part[1][0]}

    def merge(self, tally: Tally, other: Tally) -> Tally:
        slots = tally[1]
        for slot, (least, most) in other[1].items():
            low, high = slots.get(slot, (least, most))
            slots[slot] = min(low, least), max(high, most)
        return tally[0] + other[0], slots


class Members(Tallier):
    """Tallies the set of the values."""

    def part(
        self, values: list[Any], reading: str, owners: RecordNumbers, taken: int, held: int
    ) -> Tally:
        return (set(values),)

    def merge(self, tally: Tally, other: Tally) -> Tally:
        tally[0].update(other[0])
        return tally

    def rank(self, tally: Tally) -> float:
        return len(tally[0])


def tallier_of(aggregate: str) -> Tallier:
    if aggregate in TOTALS:
        return Totals()
    if aggregate in RATIOS:
        return Ratios()
    return Extremes() if aggregate in EXTREMES else Members()


def products(y: float, x: float) -> tuple[float, ...]:
    """Give the products up to degree 3. The moments of y - rx follow from them, for any r."""
    return y * y, y * x, x * x, y * y * y, y * y * x, y * x * x, x * x * x


def _weight(taken: int, held: int) -> float:
    """Give the factor from a sample's sum of squares to the variance of the chunk's total."""
    return held * (held - taken) / (taken * (taken - 1))


def _by_record(numbers: Sequence[float], owners: RecordNumbers) -> Sequence[float]:
    if owners is None or len(owners) == 1:
        return numbers
    totals = dict.fromkeys(owners, 0.0)
    if len(totals) == len(owners):
        return numbers
    for owner, number in zip(owners, numbers, strict=True):
        totals[owner] += number
    return list(totals.values())
