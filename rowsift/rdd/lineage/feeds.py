"""What the tasks of a capture do: feed a branch its records, and note where each came from."""

from __future__ import annotations

import pickle
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from itertools import chain, islice
from tempfile import SpooledTemporaryFile
from typing import IO, Any, NamedTuple

from rowsift.core.addresses import key_tag, tags_of_keys
from rowsift.core.failures import Sighting
from rowsift.inputs.records import Block
from rowsift.rdd.lineage import batches
from rowsift.rdd.lineage.batches import Batch, Cursor, Piece, Writer
from rowsift.rdd.oracle import Oracle
from rowsift.rdd.plan import Branch, Combiner
from rowsift.spark.tasks import rare_collections

Feed = Callable[[int, Iterable[Any], Cursor], Iterator[Any]]
"""From a partition of an RDD to a branch's records, moving the cursor along."""

_SPOOL_BYTES = 16 << 20
_CRASH_NOTE = "rowsift was at tag"


class Clue(NamedTuple):
    tag: int
    pieces: list[Piece] | None = None
    """All pieces of the failing key, if they were small enough to come back with the failure."""


def crash_clue(traceback: str) -> Clue | None:
    tag = re.search(rf"{_CRASH_NOTE} (\d+)", traceback)
    return Clue(int(tag[1])) if tag else None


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
        for tag, record in enumerate(records, block):
            if not skipped or tag - block not in skipped:
                cursor[0] = tag if per_record else block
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
                cursor[0] = key_tag(branch.origin, pair[0])
                yield pair
        while chunk := list(islice(pairs, 1024)):
            keys = [key for key, _ in chunk]
            for cursor[0], pair in zip(tags_of_keys(branch.origin, keys), chunk, strict=True):
                yield pair

    return branch.apply(results())


def from_sorted(
    branch: Branch, partition: int, tagged: Iterable[tuple[Any, int]], cursor: Cursor
) -> Iterator[Any]:
    def records() -> Iterator[Any]:
        for record, cursor[0] in tagged:
            yield record

    return branch.apply(records())


def fed(feed: Feed, partition: int, items: Iterable[Any]) -> Iterator[Any]:
    with _cursor() as cursor:
        yield from feed(partition, items, cursor)


def keyed(
    feed: Feed, key: Callable[[Any], Any], partition: int, items: Iterable[Any]
) -> Iterator[tuple[Any, tuple[Any, int]]]:
    with _cursor() as cursor:
        for record in feed(partition, items, cursor):
            yield key(record), (record, cursor[0])


def written(
    feed: Feed, writer: Writer, branch_number: int, partition: int, items: Iterable[Any]
) -> Iterator[tuple[int, Batch]]:
    with _cursor() as cursor:
        number = branch_number << 32 | partition
        yield from writer.write(number, feed(partition, items, cursor), cursor)


def sighted(
    feed: Feed, oracle: Oracle, limit: int, partition: int, items: Iterable[Any]
) -> list[Sighting]:
    with _cursor() as cursor:
        return oracle.sightings(feed(partition, items, cursor), limit, lambda: Clue(cursor[0]))


def with_pieces(
    test: Callable[[int, Iterable[Batch]], list[Sighting]],
    budget: int,
    partition: int,
    table: Iterable[Batch],
) -> list[Sighting]:
    """Send the smallest failing keys' pieces back with them, which spares a Spark job."""
    with SpooledTemporaryFile(_SPOOL_BYTES) as spool:
        sightings = test(partition, _spooling(table, spool))
        failing = {sighting.clue.tag for sighting in sightings if sighting.clue}
        if not failing:
            return sightings
        weights: Counter[int] = Counter()
        for batch in _unspooled(spool):
            for tag, weight in batches.weights(batch, failing):
                weights[tag] += weight
        chosen: dict[int, list[Piece]] = {}
        for tag, weight in reversed(weights.most_common()):
            budget -= weight
            if budget >= 0:
                chosen[tag] = []
        for _, piece in batches.pieces(_unspooled(spool), chosen) if chosen else ():
            chosen[piece.key_tag].append(piece)
    return [s._replace(clue=Clue(s.clue.tag, chosen.get(s.clue.tag))) for s in sightings]


def _spooling(table: Iterable[Batch], spool: IO[bytes]) -> Iterator[Batch]:
    for batch in table:
        pickle.dump(batch, spool)
        yield batch


def _unspooled(spool: IO[bytes]) -> Iterator[Batch]:
    end = spool.seek(0, 2)
    spool.seek(0)
    while spool.tell() < end:
        yield pickle.load(spool)
