"""One task of a stage: a reader yields a branch's records, one at a time, and a sink takes them."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from itertools import chain
from typing import Any

from rowsift.inputs.records import Block
from rowsift.rdd.plan.model import Function, Step
from rowsift.spark.tasks import rare_collections

Cursor = list[Any]
"""Holds the lineage ID of the record that a task is working on, so no record needs a wrapper."""

BranchReader = Callable[[int, Iterable[Any], Cursor], Iterator[Any]]
"""Turns a partition, given by number and contents, into records. It moves the cursor."""

BranchSink = Callable[[int, Iterator[Any], Cursor], Iterable[Any]]
"""Turns a partition's records into what the task hands to Spark. It reads the cursor."""


def run_task(
    read: BranchReader,
    sink: BranchSink | None,
    crash_note: str | None,
    partition: int,
    items: Iterable[Any],
) -> Iterator[Any]:
    """Run one task. An error gets `crash_note`, followed by where the cursor stood."""
    cursor: Cursor = [None]
    try:
        with rare_collections():
            records = read(partition, items, cursor)
            yield from sink(partition, records, cursor) if sink else records
    except (Exception, SystemExit) as error:
        if crash_note:
            error.add_note(f"{crash_note} {cursor[0]}")
        raise


def numbered(records: Iterable[Any], cursor: Cursor, first: int = 0) -> Iterator[Any]:
    """Yield the records, and keep the number of the latest in the cursor."""
    for cursor[0], record in enumerate(records, first):
        yield record


def read_blocks(
    origin: int,
    per_record: bool,
    excluded: Mapping[int, Collection[int]],
    block_sizes: Any,
    partition: int,
    blocks: Iterable[Block],
    cursor: Cursor,
) -> Iterator[Any]:
    """Read an input. The cursor holds each record's address, or only its block's.

    `excluded` has the indexes to leave out of each block. `block_sizes` is an accumulator.
    """

    def without_excluded(block: int, records: list[Any]) -> Iterator[Any]:
        indexes = excluded[block]
        for index, record in enumerate(records):
            if index not in indexes:
                cursor[0] = block + index if per_record else block
                yield record

    def contents() -> Iterator[Iterable[Any]]:
        sizes = []
        for block, records in blocks:
            sizes.append(len(records))
            cursor[0] = block
            if block in excluded:
                yield without_excluded(block, records)
            else:
                yield numbered(records, cursor, block) if per_record else records
        block_sizes.add({(origin, partition): sizes})

    return chain.from_iterable(contents())


def sort_step(key: Function, cursor: Cursor) -> Step:
    """The step before a sort. It gives (sort key, (record, lineage ID)) pairs."""
    return Step("map", lambda record: (key(record), (record, cursor[0])))


def read_sorted(
    partition: int, with_ids: Iterable[tuple[Any, Any]], cursor: Cursor
) -> Iterator[Any]:
    """Read a sort's results. The cursor holds the lineage ID that each had before the sort."""
    for record, cursor[0] in with_ids:
        yield record
