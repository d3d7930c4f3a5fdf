"""The Spark jobs of an approximate run: one for each wave of blocks."""

import heapq
from collections.abc import Callable, Collection, Iterable, Iterator
from functools import reduce
from itertools import islice
from typing import Any, NamedTuple

from rowsift.approx.mapper import WRONG_AGGREGATE, Mapper, SampledBlock
from rowsift.approx.population import Population
from rowsift.core.errors import UsageError
from rowsift.spark.classic import RDD

_FLAT_PARTITIONS = 32


class LargestKeys(NamedTuple):
    """The results that are fetched to the driver, and the number of all keys."""

    found: dict[Any, Any]
    """The largest keys, in order, then the other named ones."""
    keys_seen: int


class Survey:
    """Reads a growing sample. Tallies stay in shuffle files, so no block is read twice."""

    def __init__(self, population: Population, mapper: Mapper, to_release: list[RDD[Any]]) -> None:
        self._population, self._mapper, self._to_release = population, mapper, to_release
        self._shuffled: list[RDD[Any]] = []
        self._read = 0

    def extend(self, stop: int, keys: Collection[Any], limit: int) -> LargestKeys:
        """Read on to position `stop`, and wait for every block: fast ones are no fair sample."""
        reducers = self._population.context.defaultParallelism
        for blocks in self._population.read(self._read, stop):
            self._shuffled.append(blocks.mapPartitions(self._mapper).partitionBy(reducers))
            self._to_release.append(self._shuffled[-1])
        self._read = stop
        tallies = reduce(RDD.union, self._shuffled).reduceByKey(self._mapper.merge, reducers)
        self._to_release.append(tallies)
        rank = self._mapper.tallier.rank
        result = largest(
            tallies, lambda t: 0 if isinstance(t, str) else rank(t), [*keys, WRONG_AGGREGATE], limit
        )
        _refuse_wrong_aggregate(result.found)
        return result

    def check_fit(self) -> None:
        """Check the aggregate on the first records of one block, for a run with no tallies."""
        mapper = self._mapper

        def mismatches(blocks: Iterable[SampledBlock]) -> Iterator[tuple[Any, Any]]:
            heads = ((*block[:3], islice(block[3], 1)) for block in blocks)
            return (pair for pair in mapper(heads) if pair[0] == WRONG_AGGREGATE)

        for blocks in self._population.read(0, min(len(self._population), 1)):
            _refuse_wrong_aggregate(dict(blocks.mapPartitions(mismatches).collect()))


def _refuse_wrong_aggregate(found: dict[Any, Any]) -> None:
    if WRONG_AGGREGATE in found:
        raise UsageError(found[WRONG_AGGREGATE])


def largest(
    pairs: RDD[Any], rank: Callable[[Any], float], keys: Collection[Any], limit: int
) -> LargestKeys:
    """Fetch only the largest keys and the named ones, since a job may have millions."""
    wanted = frozenset(keys)

    def top(candidates: Iterable[Any]) -> list[Any]:
        return heapq.nlargest(limit, candidates, key=lambda pair: rank(pair[1]))

    def summarize(partition: Iterable[Any]) -> Iterator[Any]:
        named, seen = [], 0

        def noted() -> Iterator[Any]:
            nonlocal seen
            for pair in partition:
                seen += 1
                if pair[0] in wanted:
                    named.append(pair)
                yield pair

        yield top(noted()), named, seen

    def merge(one: Any, other: Any) -> Any:
        return top(one[0] + other[0]), one[1] + other[1], one[2] + other[2]

    summaries = pairs.mapPartitions(summarize)
    depth = 1 if pairs.getNumPartitions() <= _FLAT_PARTITIONS else 2
    nothing: Any = [], [], 0
    best, named, seen = summaries.treeAggregate(nothing, merge, merge, depth)
    return LargestKeys(dict(best + named), seen)
