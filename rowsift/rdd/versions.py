"""Two versions of an input of lines: those in which they differ, and inputs between the two."""

from collections.abc import Iterable, Iterator
from typing import Any

from rowsift.core.addresses import origin_of
from rowsift.core.subset import Subset
from rowsift.inputs.records import RecordSource
from rowsift.rdd.survey import addressed
from rowsift.spark.classic import RDD


def differing(before: RecordSource, after: RecordSource) -> Subset:
    """The lines of each that the other lacks, or has fewer of."""
    lines = before.blocks().union(after.blocks()).flatMap(addressed)
    return sum(map(Subset, lines.groupByKey().mapPartitions(_unmatched).collect()), Subset())


def between(before: RecordSource, after: RecordSource, undone: Subset) -> RDD[Any]:
    """The later input without its lines among `undone`, and with those of the earlier."""
    gone, restored = undone.of_origin(after.origin), undone.of_origin(before.origin)
    kept = after.select(after.everything() - gone) if gone else after.whole()
    return kept.union(before.select(restored)) if restored else kept


def _unmatched(groups: Iterable[tuple[str, Iterable[int]]]) -> Iterator[list[int]]:
    found = []
    for _, copies in groups:
        ordered = sorted(copies)
        first = [address for address in ordered if origin_of(address) == origin_of(ordered[0])]
        second = ordered[len(first) :]
        found += first[len(second) :] + second[len(first) :]
    yield found
