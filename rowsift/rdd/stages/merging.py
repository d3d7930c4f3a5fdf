"""The reduce side of a shuffle: merge partial aggregates by key, on disk if memory runs out.

A join is a grouping of tagged values, as in PySpark, so it needs nothing of its own.
"""

from collections.abc import Iterable, Iterator
from itertools import pairwise, starmap
from operator import lt
from typing import Any

from rowsift.core.iterables import chunked
from rowsift.rdd.plan.model import Combiner, Function
from rowsift.rdd.stages import folding
from rowsift.rdd.stages.memory import MemoryLimit
from rowsift.spark.shuffle import Aggregator, ExternalGroupBy, ExternalMerger

_SPILLED_BATCH = 16  # Groups that did not fit in memory may each be large.


def merge_spilling(
    partials: Iterable[Any], merge: Function, memory_mb: float, as_groups: bool = False
) -> Iterable[tuple[Any, Any]]:
    """Merge a stream of (key, partial aggregate) pairs, and spill as the plain job would.

    With `as_groups` they are lists of values, and even a single key's may outgrow memory.
    """
    merger = _merger(merge, memory_mb, as_groups)
    merger.mergeCombiners(partials)
    merged: Iterable[tuple[Any, Any]] = merger.items()
    return merged


class SpillingTable:
    """One of several groupings that a task fills in turns, and spills when it is told to."""

    def __init__(self, combiner: Combiner | None) -> None:
        self._held: folding.ByKey = {}
        self._combiner, self._merge = combiner, folding.merge_function(combiner)
        self._merger: Any = None

    def add(self, pairs: Iterable[Any]) -> None:
        folding.fold_pairs(self._held, pairs, self._combiner)

    def add_partials(self, partials: Iterable[Any]) -> None:
        folding.merge_partials(self._held, partials, self._merge)

    def spill(self, limit: MemoryLimit) -> None:
        if not self._held:
            return
        if self._merger is None:
            as_groups = self._combiner is None and _have_total_order(self._held)
            self._merger = _merger(self._merge, limit.megabytes, as_groups)
        self._merger.memory_limit = limit.megabytes
        held, self._held = self._held, {}
        self._merger.mergeCombiners(held.popitem() for _ in range(len(held)))

    def results(self, limit: MemoryLimit, batch: int) -> Iterator[list[Any]]:
        """Empty the table, in lists of at most `batch` (key, result) pairs."""
        if self._merger:
            self.spill(limit)
            batch = min(batch, _SPILLED_BATCH)
        items = iter((self._merger or self._held).items())
        self._held = {}
        yield from chunked(folding.shuffle_results(items, self._combiner), batch)


def _merger(merge: Function, memory_mb: float, as_groups: bool) -> Any:
    aggregator: Any = Aggregator(merge, merge, merge)
    aggregator.mergeCombiners = merge  # Without Spark's wrapper, which costs a call per key.
    kind: Any = ExternalGroupBy if as_groups else ExternalMerger
    return kind(aggregator, memory_mb)


def _have_total_order(keys: Iterable[Any]) -> bool:
    """Whether the keys suit `ExternalGroupBy`, which sorts them.

    Sorting sets raises nothing, but leaves equal ones apart, which would split their group.
    """
    try:
        return all(starmap(lt, pairwise(sorted(keys))))
    except TypeError:
        return False
