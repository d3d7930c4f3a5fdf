"""What the tasks of a capture do: feed a branch its records, and note where each came from."""

from __future__ import annotations

import pickle
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from itertools import chain
from tempfile import SpooledTemporaryFile
from typing import IO, Any, NamedTuple

from rowsift.core.addresses import ids_of_keys, key_id
from rowsift.core.failures import ObservedFailure
from rowsift.core.iterables import chunked
from rowsift.inputs.records import Block
from rowsift.rdd.lineage import batches
from rowsift.rdd.lineage.batches import Batch, Cursor, PartialAggregate, Writer
from rowsift.rdd.oracle import RddOracle
from rowsift.rdd.plan import Branch, Combiner
from rowsift.spark.tasks import rare_collections

BranchReader = Callable[[int, Iterable[Any], Cursor], Iterator[Any]]
"""From a partition of an RDD to a branch's records, moving the cursor along."""

_SPOOL_BYTES = 16 << 20
_CRASH_NOTE = "rowsift was at lineage ID"


class FailureLineage(NamedTuple):
    """Where a task stood when it saw a failure."""

    lineage_id: int
    aggregates: list[PartialAggregate] | None = None
    """All those of the failing key, if they were small enough to come back with the failure."""


def crash_lineage(traceback: str) -> FailureLineage | None:
    lineage_id = re.search(rf"{_CRASH_NOTE} (\d+)", traceback)
    return FailureLineage(int(lineage_id[1])) if lineage_id else None


@contextmanager
def _cursor() -> Iterator[Cursor]:
    """Surrounds a task's work. An error leaves it with a note of where the cursor stood."""
    cursor = [-1]
    try:
        with rare_collections():
            yield cursor
    except Exception as error:
        error.add_note(f"{_CRASH_NOTE} {cursor[0]}")
        raise


def from_input(
    branch: Branch,
    per_record: bool,
    holes: Mapping[int, set[int]],
    block_sizes: Any,
    partition: int,
    blocks: Iterable[Block],
    cursor: Cursor,
) -> Iterator[Any]:
    def one_by_one(block: int, records: list[Any]) -> Iterator[Any]:
        skipped = holes.get(block, ())
        for lineage_id, record in enumerate(records, block):
            if not skipped or lineage_id - block not in skipped:
                cursor[0] = lineage_id if per_record else block
                yield record

    def contents() -> Iterator[Iterable[Any]]:
        sizes = []
        for block, records in blocks:
            sizes.append(len(records))
            cursor[0] = block
            yield one_by_one(block, records) if per_record or block in holes else records
        block_sizes.add({(branch.origin, partition): sizes})

    return branch.apply(chain.from_iterable(contents()))


def from_shuffle(
    branch: Branch,
    combiner: Combiner | None,
    memory_mb: int,
    partition: int,
    table: Iterable[Batch],
    cursor: Cursor,
) -> Iterator[Any]:
    def results() -> Iterator[Any]:
        pairs = iter(batches.merged(table, combiner, memory_mb, cursor))
        if combiner is None:  # Groups may fit in memory only one at a time.
            for pair in pairs:
                cursor[0] = key_id(branch.origin, pair[0])
                yield pair
        for chunk in chunked(pairs, 1024):
            keys = [key for key, _ in chunk]
            for cursor[0], pair in zip(ids_of_keys(branch.origin, keys), chunk, strict=True):
                yield pair

    return branch.apply(results())


def from_sorted(
    branch: Branch, partition: int, with_ids: Iterable[tuple[Any, int]], cursor: Cursor
) -> Iterator[Any]:
    def records() -> Iterator[Any]:
        for record, cursor[0] in with_ids:
            yield record

    return branch.apply(records())


def branch_records(reader: BranchReader, partition: int, items: Iterable[Any]) -> Iterator[Any]:
    with _cursor() as cursor:
        yield from reader(partition, items, cursor)


def keyed(
    reader: BranchReader, key: Callable[[Any], Any], partition: int, items: Iterable[Any]
) -> Iterator[tuple[Any, tuple[Any, int]]]:
    with _cursor() as cursor:
        for record in reader(partition, items, cursor):
            yield key(record), (record, cursor[0])


def written(
    reader: BranchReader, writer: Writer, branch_number: int, partition: int, items: Iterable[Any]
) -> Iterator[tuple[int, Batch]]:
    with _cursor() as cursor:
        number = branch_number << 32 | partition
        yield from writer.write(number, reader(partition, items, cursor), cursor)


def tested(
    reader: BranchReader, oracle: RddOracle, limit: int, partition: int, items: Iterable[Any]
) -> list[ObservedFailure]:
    with _cursor() as cursor:
        return oracle.failures_among(
            reader(partition, items, cursor), limit, lambda: FailureLineage(cursor[0])
        )


def with_aggregates(
    test: Callable[[int, Iterable[Batch]], list[ObservedFailure]],
    budget: int,
    partition: int,
    table: Iterable[Batch],
) -> list[ObservedFailure]:
    """Attach their partial aggregates to the smallest failing keys, which spares a Spark job."""
    with SpooledTemporaryFile(_SPOOL_BYTES) as spool:
        failures = test(partition, _spooling(table, spool))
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
