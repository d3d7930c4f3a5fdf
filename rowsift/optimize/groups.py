"""Bring pairs together by key, within a task's memory. Runs on executors."""

import zlib
from collections.abc import Iterable, Iterator
from itertools import pairwise, starmap
from operator import lt
from typing import Any

from pyspark import cloudpickle
from pyspark.resultiterable import ResultIterable

from rowsift.core.iterables import chunked
from rowsift.optimize.routing import Router
from rowsift.rdd.plan import Combiner
from rowsift.spark.shuffle import Aggregator, ExternalGroupBy, ExternalMerger, get_used_memory

BATCH = 2048
_SPILLED_BATCH = 16  # Groups that did not fit in memory may each be large.

Item = tuple[int, int, bytes]
"""What leaves a stage: an operator, a partition of its shuffle, and pickled records."""


class Allowance:
    """The memory that all of a task's groupings share."""

    def __init__(self, megabytes: float) -> None:
        self.megabytes = megabytes

    def is_spent(self) -> bool:
        return bool(get_used_memory() > self.megabytes)

    def renew(self) -> None:
        """Raise the ceiling after a spill, since Python seldom returns memory."""
        self.megabytes = max(self.megabytes, get_used_memory() * 1.05)


class Groups:
    """A dictionary while memory lasts, and then PySpark's spilling merger."""

    def __init__(self, combiner: Combiner | None) -> None:
        self.held: dict[Any, Any] = {}
        self._combiner = combiner
        self._merge = combiner.merge if combiner else list.__iadd__
        self._merger: Any = None

    def add(self, pairs: Iterable[Any]) -> None:
        held = self.held
        if self._combiner is None:
            find = held.get
            for key, value in pairs:
                if (values := find(key)) is None:
                    held[key] = [value]
                else:
                    values.append(value)
            return
        create, add = self._combiner.create, self._combiner.add
        for key, value in pairs:
            held[key] = add(held[key], value) if key in held else create(value)

    def add_partials(self, partials: Iterable[Any]) -> None:
        held, merge = self.held, self._merge
        for key, part in partials:
            held[key] = merge(held[key], part) if key in held else part

    def spill(self, allowance: Allowance) -> None:
        if not self.held:
            return
        if self._merger is None:
            # The merger that can spill within one group sorts its keys.
            by_sorting = self._combiner is None and _can_sort(self.held)
            kind: Any = ExternalGroupBy if by_sorting else ExternalMerger
            merge: Any = self._merge
            self._merger = kind(Aggregator(merge, merge, merge))
        self._merger.memory_limit = allowance.megabytes
        held, self.held = self.held, {}
        self._merger.mergeCombiners(held.popitem() for _ in range(len(held)))

    def finished(self, allowance: Allowance) -> Iterator[list[Any]]:
        if self._merger:
            self.spill(allowance)
        size = _SPILLED_BATCH if self._merger else BATCH
        results = iter((self._merger or self.held).items())
        self.held = {}
        if self._combiner is None:
            results = ((key, ResultIterable(values)) for key, values in results)
        yield from chunked(results, size)


def _can_sort(keys: Iterable[Any]) -> bool:
    """Whether the keys have a total order. Sorting sets raises nothing, and splits their groups."""
    try:
        return all(starmap(lt, pairwise(sorted(keys))))
    except TypeError:
        return False


class Sender:
    """The map side of one grouping. It never spills: it hands what it holds to Spark early."""

    def __init__(
        self,
        number: int,
        combiner: Combiner | None,
        router: Router,
        combine: bool,
        buffer: int,
        compress: bool,
    ) -> None:
        self._number, self._router, self._buffer, self._compress = number, router, buffer, compress
        self._groups = Groups(combiner) if combine else None
        self._keys: list[Any] = []
        self._values: list[Any] = []

    def add(self, pairs: list[Any]) -> Iterable[Item]:
        if self._groups:
            self._groups.add(pairs)
        else:
            # Each pair is unpacked once, as in PySpark, since it may be an iterator.
            keys, values = zip(*pairs, strict=True)
            self._keys += keys
            self._values += values
        held = self._groups.held if self._groups else self._keys
        return self.flush() if len(held) >= self._buffer else ()

    def flush(self) -> Iterator[Item]:
        pairs: Iterable[Any]
        if self._groups:
            held, self._groups.held = self._groups.held, {}
            pairs, partitions = held.items(), self._router.route(held)
        else:
            pairs = zip(self._keys, self._values, strict=True)
            partitions = self._router.route(self._keys)
            self._keys, self._values = [], []
        buckets: list[list[Any]] = [[] for _ in range(self._router.partitions)]
        for partition, pair in zip(partitions, pairs, strict=True):
            buckets[partition] += pair  # Keys and values alternate, which spares pickling a tuple.
        for partition, bucket in enumerate(buckets):
            if bucket:
                data = cloudpickle.dumps(bucket)
                yield self._number, partition, zlib.compress(data, 1) if self._compress else data
