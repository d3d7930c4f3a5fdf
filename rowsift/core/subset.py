"""Sets of input records, as compressed bitmaps of their addresses. They live on the driver."""

from __future__ import annotations

from array import array
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from functools import partial
from random import Random

from pyroaring import BitMap64

from rowsift.core.addresses import BLOCK_SPAN, ORIGIN_SPAN, block_of, origin_of

_END = (1 << 64) - 1


class Subset:
    """An immutable set of addresses that slices by rank, as a sorted list would."""

    __slots__ = ("_bits", "_length")

    def __init__(self, addresses: Iterable[int] = ()) -> None:
        self._bits = addresses if isinstance(addresses, BitMap64) else BitMap64(addresses)
        self._length = len(self._bits)

    @staticmethod
    def of_blocks(sizes: Iterable[tuple[int, int]]) -> Subset:
        bits = BitMap64()
        for block, size in sizes:
            bits.add_range(block, block + size)
        return Subset(bits)

    @staticmethod
    def united(groups: Iterable[Iterable[int]]) -> Subset:
        return Subset([address for group in groups for address in group])

    def __len__(self) -> int:
        return self._length

    def __iter__(self) -> Iterator[int]:
        return iter(self._bits)

    def __contains__(self, address: int) -> bool:
        return address in self._bits

    def __getitem__(self, span: slice) -> Subset:
        start, stop, _ = span.indices(self._length)
        if start >= stop:
            return Subset()
        return self._between(self._bits[start], self._bits[stop - 1] + 1)

    def __add__(self, other: Subset) -> Subset:
        return Subset(self._bits | other._bits)

    def __sub__(self, other: Subset) -> Subset:
        return Subset(self._bits - other._bits)

    def __and__(self, other: Subset) -> Subset:
        return Subset(self._bits & other._bits)

    def overlaps(self, other: Subset) -> bool:
        return self._bits.intersect(other._bits)

    def fingerprint(self) -> bytes:
        """Equal for equal sets, however they were built."""
        bits = self._bits.copy()
        bits.run_optimize()
        return bits.serialize()

    def of_origin(self, origin: int) -> Subset:
        return self._between(origin * ORIGIN_SPAN, (origin + 1) * ORIGIN_SPAN)

    def origins(self) -> list[int]:
        last = origin_of(self._bits.max()) if self else -1
        return [origin for origin in range(last + 1) if self.of_origin(origin)]

    def of_origins(self, origins: Iterable[int]) -> Subset:
        return sum(map(self.of_origin, origins), Subset())

    def of_largest_origin(self) -> Subset:
        return max(map(self.of_origin, self.origins()), key=len, default=self)

    def chunks(self, size: int) -> Iterator[Subset]:
        return (self[start : start + size] for start in range(0, self._length, size))

    def around(self, address: int, count: int) -> Subset:
        """Up to `count` members on each side of an address, and itself."""
        rank = self._bits.rank(address)
        return self[max(rank - count - 1, 0) : rank + count]

    def spread(self, count: int) -> list[int]:
        """Up to `count` addresses, evenly spaced."""
        count = min(count, self._length)
        return [self._bits[i * self._length // count] for i in range(count)]

    def sampled(self, count: int) -> Subset:
        """Up to `count` members at random, the same each time. Faults may recur at even spaces."""
        if count >= self._length:
            return self
        ranks = Random(self._length).sample(range(self._length), count)
        return Subset([self._bits[rank] for rank in ranks])

    def ranges(self, limit: int) -> list[range] | None:
        """The set as runs of consecutive addresses, unless that takes more than `limit`."""
        runs: list[range] = []
        rank = 0
        while rank < self._length:
            if len(runs) == limit:
                return None
            first = self._bits[rank]
            is_past_gap = partial(self._is_past_gap, first - rank)
            size = bisect_left(range(rank, self._length), True, key=is_past_gap)
            runs.append(range(first, first + size))
            rank += size
        return runs

    def _is_past_gap(self, offset: int, rank: int) -> bool:
        return self._bits[rank] - rank > offset

    def by_block(self) -> Iterator[tuple[int, range | array[int]]]:
        """Each block that has a member, with its members' indexes."""
        bits, rank = self._bits, 0
        block = -BLOCK_SPAN
        while rank < self._length:
            first = bits.next_set_bit(block + BLOCK_SPAN)
            block = block_of(first)
            size = bits.range_cardinality(block, block + BLOCK_SPAN)
            rank += size
            if bits.contains_range(first, first + size):
                yield block, range(first - block, first - block + size)
            else:
                members = bits.iter_equal_or_larger(first)
                yield block, array("I", [next(members) - block for _ in range(size)])

    def _between(self, low: int, high: int) -> Subset:
        bits = self._bits.copy()
        bits.remove_range(0, low)
        bits.remove_range(high, _END)
        return Subset(bits)
