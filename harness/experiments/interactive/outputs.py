"""Compare two jobs' outputs without collecting them."""

from collections.abc import Iterable, Iterator, Mapping, Set
from typing import Any

from pyspark import RDD


def fingerprint(output: RDD[Any]) -> tuple[int, int]:
    """The number of records and the sum of their hashes, whatever their order."""
    parts = output.mapPartitions(_of_partition).collect()
    return sum(count for count, _ in parts), sum(total for _, total in parts)


def _of_partition(records: Iterable[Any]) -> Iterator[tuple[int, int]]:
    hashes = [hash(_hashable(record)) for record in records]
    yield len(hashes), sum(hashes)


def _hashable(value: Any) -> Any:
    """Spark fixes neither the order within a group nor the last digits of a sum."""
    if isinstance(value, int | str | bytes):
        return value
    if isinstance(value, float):
        return f"{value:.9g}"
    if isinstance(value, tuple):
        return tuple(map(_hashable, value))
    if isinstance(value, Set):
        return frozenset(value)
    if isinstance(value, Iterable):
        members = value.items() if isinstance(value, Mapping) else value
        return sum(hash((_hashable(member),)) for member in members)
    return repr(value)
