"""The readers and sinks of a capture's tasks."""

from __future__ import annotations

import pickle
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from tempfile import SpooledTemporaryFile
from typing import IO, Any, NamedTuple

from rowsift.core.addresses import ids_of_keys, key_id
from rowsift.core.failures import ObservedFailure
from rowsift.core.iterables import chunked
from rowsift.rdd.lineage import batches
from rowsift.rdd.lineage.batches import Batch, BatchWriter, PartialAggregate
from rowsift.rdd.oracle import RddOracle
from rowsift.rdd.plan import Branch, Combiner
from rowsift.rdd.stages.tasks import BranchReader, Cursor, sort_step

_SPOOL_BYTES = 16 << 20
CRASH_NOTE = "rowsift was at lineage ID"


class FailureLineage(NamedTuple):
    """Where a task stood when it saw a failure."""

    lineage_id: int
    aggregates: list[PartialAggregate] | None = None
    """All those of the failing key, if they were small enough to come back with the failure."""


def crash_lineage(traceback: str) -> FailureLineage | None:
    """Read the lineage ID that a crashed task left in its traceback."""
    lineage_id = re.search(rf"{CRASH_NOTE} (\d+)", traceback)
    return FailureLineage(int(lineage_id[1])) if lineage_id else None


def read_branch(
    branch: Branch, read: BranchReader, partition: int, items: Iterable[Any], cursor: Cursor
) -> Iterator[Any]:
    """Read the branch's origin, and apply its steps."""
    return branch.apply(read(partition, items, cursor))


def read_batches(
    origin: int,
    combiner: Combiner | None,
    memory_mb: int,
    partition: int,
    table: Iterable[Batch],
    cursor: Cursor,
) -> Iterator[Any]:
    """Read a shuffle's results. The cursor holds the lineage ID of each one's key."""
    pairs = iter(batches.merged(table, combiner, memory_mb, cursor))
    if combiner is None:  # Groups may fit in memory only one at a time.
        for pair in pairs:
            cursor[0] = key_id(origin, pair[0])
            yield pair
    for chunk in chunked(pairs, 1024):
        keys = [key for key, _ in chunk]
        for cursor[0], pair in zip(ids_of_keys(origin, keys), chunk, strict=True):
            yield pair


def write_sort_keys(
    key: Callable[[Any], Any], partition: int, records: Iterator[Any], cursor: Cursor
) -> Iterator[Any]:
    return sort_step(key, cursor).apply(records)


def write_batches(
    writer: BatchWriter, lane: int, partition: int, pairs: Iterator[Any], cursor: Cursor
) -> Iterator[tuple[int, Batch]]:
    return writer.write(lane << 32 | partition, pairs, cursor)


def find_failures(
    oracle: RddOracle, limit: int, partition: int, outputs: Iterator[Any], cursor: Cursor
) -> list[ObservedFailure]:
    return oracle.failures_among(outputs, limit, lambda: FailureLineage(cursor[0]))


def with_aggregates(
    test: Callable[[int, Iterable[Batch]], Iterable[ObservedFailure]],
    budget: int,
    partition: int,
    table: Iterable[Batch],
) -> list[ObservedFailure]:
    """Attach their partial aggregates to the smallest failing keys, which spares a Spark job."""
    with SpooledTemporaryFile(_SPOOL_BYTES) as spool:
        failures = list(test(partition, _spooling(table, spool)))
        failing = {failure.lineage.lineage_id for failure in failures if failure.lineage}
        if not failing:
            return failures
        weights: Counter[int] = Counter()
        for batch in _unspooled(spool):
            for lineage_id, weight in batches.weights(batch, failing):
                weights[lineage_id] += weight
        chosen: dict[int, list[PartialAggregate]] = {}
        for lineage_id, weight in reversed(weights.most_common()):
            budget -= weight
            if budget >= 0:
                chosen[lineage_id] = []
        for _, aggregate in batches.aggregates(_unspooled(spool), chosen) if chosen else ():
            chosen[aggregate.key_id].append(aggregate)
    return [
        replace(s, lineage=FailureLineage(s.lineage.lineage_id, chosen.get(s.lineage.lineage_id)))
        for s in failures
    ]


def _spooling(table: Iterable[Batch], spool: IO[bytes]) -> Iterator[Batch]:
    for batch in table:
        pickle.dump(batch, spool)
        yield batch


def _unspooled(spool: IO[bytes]) -> Iterator[Batch]:
    end = spool.seek(0, 2)
    spool.seek(0)
    while spool.tell() < end:
        yield pickle.load(spool)
