"""The first run of an RDD job: its plan on Spark, with every record's tag kept beside it."""

from __future__ import annotations

import gc
import pickle
import re
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import chain, islice
from tempfile import SpooledTemporaryFile
from typing import IO, Any, NamedTuple

from pyspark import RDD, AccumulatorParam

from rowsift import jvm
from rowsift.inputs.records import Block, RecordSource
from rowsift.lineage import batches
from rowsift.lineage.batches import Batch, Cursor, Piece, Writer
from rowsift.oracles.outcome import MAX_FAILURES, Sighting
from rowsift.oracles.outputs import Oracle
from rowsift.plan import Branch, Combiner, Plan, Sort
from rowsift.subset import Subset
from rowsift.tags import key_tag, tags_of_keys

Feed = Callable[[int, Iterable[Any], Cursor], Iterator[Any]]
"""From a partition of an RDD to a branch's records, moving the cursor along."""

_CLUE_BYTES = 8 << 20
_SPOOL_BYTES = 16 << 20
_CRASH_NOTE = "rowsift was at tag"


class Clue(NamedTuple):
    tag: int
    pieces: list[Piece] | None = None
    """All pieces of the failing key, if they were small enough to come back with the failure."""


@dataclass(frozen=True)
class Grain:
    per_record: bool
    """Titian's lineage. Otherwise a tag names a block, and a combiner keeps a part for each."""
    with_pieces: bool


class _Overwrite(AccumulatorParam[dict[Any, Any]]):
    """A retried task reports the same entries again, so nothing is counted twice."""

    def zero(self, value: dict[Any, Any]) -> dict[Any, Any]:
        return {}

    def addInPlace(self, value1: dict[Any, Any], value2: dict[Any, Any]) -> dict[Any, Any]:
        value1.update(value2)
        return value1


class Capture:
    def __init__(
        self,
        plan: Plan,
        sources: Sequence[RecordSource],
        grain: Grain,
        excluded: Subset,
        to_release: list[RDD[Any]],
    ) -> None:
        self.plan, self.sources, self.grain, self.excluded = plan, sources, grain, excluded
        self.context = sources[0].context
        self.tables: dict[int, RDD[Batch]] = {}
        """Each shuffle's batches. Reading them again runs none of the stages before."""
        self._sorted: dict[int, RDD[tuple[Any, int]]] = {}
        self._to_release = to_release
        self._memory_mb = jvm.worker_memory_mb(sources[0].whole())
        self._block_sizes = self.context.accumulator({}, _Overwrite())

    def run(self, oracle: Oracle) -> list[Sighting]:
        try:
            for origin in self.plan.stages:
                self._build(origin)
            return _united([self._tested(branch, oracle) for branch in self.plan.output]).collect()
        finally:
            self._note_block_sizes()
            jvm.forget(self._block_sizes)

    def shuffles(self) -> dict[int, RDD[Any]]:
        """In place of `run`: write every shuffle, and give the (key, result) pairs of each.

        Call `close` once they are no longer used.
        """
        last = max(filter(self.plan.shuffle, self.plan.stages), default=-1)
        for origin in self.plan.stages:
            if origin <= last:
                self._build(origin)
        read = {branch.origin for branch in self.plan.without_sorts(self.plan.output)}
        for origin in read & self.tables.keys():
            self.context.runJob(self.tables[origin], lambda table: deque(table, 0), [0])
        self._note_block_sizes()
        feeds = {origin: self._feed(Branch(origin), per_record=False) for origin in self.tables}
        return {
            origin: table.mapPartitionsWithIndex(partial(_fed, feed))
            for origin, (table, feed) in feeds.items()
        }

    def close(self) -> None:
        jvm.forget(self._block_sizes)

    def _note_block_sizes(self) -> None:
        for (origin, partition), sizes in self._block_sizes.value.items():
            self.sources[origin].block_sizes[partition] = sizes

    def _build(self, origin: int) -> None:
        stage = self.plan.stages[origin]
        # A record that may reach the output through a sort is its own trace, so it needs a tag.
        per_record = self.grain.per_record or isinstance(stage, Sort)
        feeds = [self._feed(branch, per_record) for branch in stage.branches]
        if isinstance(stage, Sort):
            keyed = [
                rdd.mapPartitionsWithIndex(partial(_keyed, feed, stage.key)) for rdd, feed in feeds
            ]
            ordered: RDD[Any] = _united(keyed).sortByKey(stage.ascending, stage.partitions)
            self._sorted[origin] = ordered.values()
            self._to_release.append(ordered)
            return
        read = _united([rdd for rdd, _ in feeds])
        partitions = stage.partitions or max(jvm.default_partitions(read), 1)
        writer = Writer(origin, stage.combiner, partitions, self._memory_mb, per_record)
        written = [
            rdd.mapPartitionsWithIndex(partial(_written, feed, writer, number))
            for number, (rdd, feed) in enumerate(feeds)
        ]
        self.tables[origin] = _united(written).partitionBy(partitions, int).values()
        self._to_release.append(self.tables[origin])

    def _feed(self, branch: Branch, per_record: bool) -> tuple[RDD[Any], Feed]:
        if branch.origin in self._sorted:
            return self._sorted[branch.origin], partial(_from_sorted, branch)
        if shuffle := self.plan.shuffle(branch.origin):
            feed = partial(_from_shuffle, branch, shuffle.combiner, self._memory_mb)
            return self.tables[branch.origin], feed
        holes = {block: set(indexes) for block, indexes in self.excluded.by_block()}
        feed = partial(_from_input, branch, per_record, holes, self._block_sizes)
        return self.sources[branch.origin].blocks(), feed

    def _tested(self, branch: Branch, oracle: Oracle) -> RDD[Sighting]:
        rdd, feed = self._feed(branch, per_record=True)
        partitions = max(rdd.getNumPartitions(), 1)
        test = partial(_sighted, feed, oracle, MAX_FAILURES // partitions + 1)
        if self.grain.with_pieces and branch.origin in self.tables:
            test = partial(_with_pieces, test, _CLUE_BYTES // partitions)
        return rdd.mapPartitionsWithIndex(test)


def crash_clue(traceback: str) -> Clue | None:
    tag = re.search(rf"{_CRASH_NOTE} (\d+)", traceback)
    return Clue(int(tag[1])) if tag else None


def _united(rdds: list[RDD[Any]]) -> RDD[Any]:
    # A union of one would still split the Python pipeline in two.
    return rdds[0] if len(rdds) == 1 else rdds[0].context.union(rdds)


@contextmanager
def rare_collections() -> Iterator[None]:
    """Millions of entries live until a flush, and the collector would scan them often."""
    thresholds = gc.get_threshold()
    gc.set_threshold(200_000, 20, 20)
    try:
        yield
    finally:
        gc.set_threshold(*thresholds)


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


def _from_input(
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


def _from_shuffle(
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


def _from_sorted(
    branch: Branch, partition: int, tagged: Iterable[tuple[Any, int]], cursor: Cursor
) -> Iterator[Any]:
    def records() -> Iterator[Any]:
        for record, cursor[0] in tagged:
            yield record

    return branch.apply(records())


def _fed(feed: Feed, partition: int, items: Iterable[Any]) -> Iterator[Any]:
    with _cursor() as cursor:
        yield from feed(partition, items, cursor)


def _keyed(
    feed: Feed, key: Callable[[Any], Any], partition: int, items: Iterable[Any]
) -> Iterator[tuple[Any, tuple[Any, int]]]:
    with _cursor() as cursor:
        for record in feed(partition, items, cursor):
            yield key(record), (record, cursor[0])


def _written(
    feed: Feed, writer: Writer, branch_number: int, partition: int, items: Iterable[Any]
) -> Iterator[tuple[int, Batch]]:
    with _cursor() as cursor:
        number = branch_number << 32 | partition
        yield from writer.write(number, feed(partition, items, cursor), cursor)


def _sighted(
    feed: Feed, oracle: Oracle, limit: int, partition: int, items: Iterable[Any]
) -> list[Sighting]:
    with _cursor() as cursor:
        return oracle.sightings(feed(partition, items, cursor), limit, lambda: Clue(cursor[0]))


def _with_pieces(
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
