"""The first run of an RDD job: its plan on Spark, with every record's tag kept beside it."""

from __future__ import annotations

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from pyspark import RDD

from rowsift.core.failures import MAX_FAILURES, Sighting
from rowsift.core.subset import Subset
from rowsift.inputs.records import RecordSource
from rowsift.rdd.lineage import feeds
from rowsift.rdd.lineage.batches import Batch, Writer
from rowsift.rdd.lineage.feeds import Feed
from rowsift.rdd.oracle import Oracle
from rowsift.rdd.plan import Branch, Plan, Sort
from rowsift.spark import jvm
from rowsift.spark.tasks import Overwrite, united

_CLUE_BYTES = 8 << 20


@dataclass(frozen=True)
class Grain:
    per_record: bool
    """Titian's lineage. Otherwise a tag names a block, and a combiner keeps a part for each."""
    with_pieces: bool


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
        self._block_sizes = self.context.accumulator({}, Overwrite())

    def run(self, oracle: Oracle) -> list[Sighting]:
        try:
            for origin in self.plan.stages:
                self._build(origin)
            return united([self._tested(branch, oracle) for branch in self.plan.output]).collect()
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
        fed = {origin: self._feed(Branch(origin), per_record=False) for origin in self.tables}
        return {
            origin: table.mapPartitionsWithIndex(partial(feeds.fed, feed))
            for origin, (table, feed) in fed.items()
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
        fed = [self._feed(branch, per_record) for branch in stage.branches]
        if isinstance(stage, Sort):
            keyed = [
                rdd.mapPartitionsWithIndex(partial(feeds.keyed, feed, stage.key))
                for rdd, feed in fed
            ]
            ordered: RDD[Any] = united(keyed).sortByKey(stage.ascending, stage.partitions)
            self._sorted[origin] = ordered.values()
            self._to_release.append(ordered)
            return
        read = united([rdd for rdd, _ in fed])
        partitions = stage.partitions or max(jvm.default_partitions(read), 1)
        writer = Writer(origin, stage.combiner, partitions, self._memory_mb, per_record)
        written = [
            rdd.mapPartitionsWithIndex(partial(feeds.written, feed, writer, number))
            for number, (rdd, feed) in enumerate(fed)
        ]
        self.tables[origin] = united(written).partitionBy(partitions, int).values()
        self._to_release.append(self.tables[origin])

    def _feed(self, branch: Branch, per_record: bool) -> tuple[RDD[Any], Feed]:
        if branch.origin in self._sorted:
            return self._sorted[branch.origin], partial(feeds.from_sorted, branch)
        if shuffle := self.plan.shuffle(branch.origin):
            feed = partial(feeds.from_shuffle, branch, shuffle.combiner, self._memory_mb)
            return self.tables[branch.origin], feed
        holes = {block: set(indexes) for block, indexes in self.excluded.by_block()}
        feed = partial(feeds.from_input, branch, per_record, holes, self._block_sizes)
        return self.sources[branch.origin].blocks(), feed

    def _tested(self, branch: Branch, oracle: Oracle) -> RDD[Sighting]:
        rdd, feed = self._feed(branch, per_record=True)
        partitions = max(rdd.getNumPartitions(), 1)
        test = partial(feeds.sighted, feed, oracle, MAX_FAILURES // partitions + 1)
        if self.grain.with_pieces and branch.origin in self.tables:
            test = partial(feeds.with_pieces, test, _CLUE_BYTES // partitions)
        return rdd.mapPartitionsWithIndex(test)
