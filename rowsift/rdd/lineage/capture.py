"""The first run of an RDD job: its plan on Spark, with every record's lineage ID kept beside it."""

from __future__ import annotations

from collections import deque
from collections.abc import Sequence
from functools import partial
from typing import Any

from pyspark import RDD

from rowsift.core.backend import Granularity
from rowsift.core.failures import MAX_FAILURES, ObservedFailure
from rowsift.core.subset import Subset
from rowsift.inputs.records import RecordSource
from rowsift.rdd.lineage import tasks
from rowsift.rdd.lineage.batches import Batch, Writer
from rowsift.rdd.lineage.tasks import BranchReader
from rowsift.rdd.oracle import RddOracle
from rowsift.rdd.plan import Branch, Plan, Sort
from rowsift.spark import jvm
from rowsift.spark.tasks import Overwrite, united

_AGGREGATE_BYTES = 8 << 20


class Capture:
    """Runs a plan with lineage, and keeps the shuffles that later traces read."""

    def __init__(
        self,
        plan: Plan,
        sources: Sequence[RecordSource],
        granularity: Granularity,
        excluded: Subset,
        to_release: list[RDD[Any]],
    ) -> None:
        self.plan, self.sources, self.granularity, self.excluded = (
            plan,
            sources,
            granularity,
            excluded,
        )
        self.context = sources[0].context
        self.tables: dict[int, RDD[Batch]] = {}
        """Each shuffle's batches. Reading them again runs none of the stages before."""
        self._sorted: dict[int, RDD[tuple[Any, int]]] = {}
        self._to_release = to_release
        self._memory_mb = jvm.worker_memory_mb(sources[0].whole())
        self._block_sizes = self.context.accumulator({}, Overwrite())

    def run(self, oracle: RddOracle) -> list[ObservedFailure]:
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
        readers = {origin: self._reader(Branch(origin), per_record=False) for origin in self.tables}
        return {
            origin: table.mapPartitionsWithIndex(partial(tasks.branch_records, reader))
            for origin, (table, reader) in readers.items()
        }

    def close(self) -> None:
        jvm.forget(self._block_sizes)

    def _note_block_sizes(self) -> None:
        for (origin, partition), sizes in self._block_sizes.value.items():
            self.sources[origin].block_sizes[partition] = sizes

    def _build(self, origin: int) -> None:
        stage = self.plan.stages[origin]
        # A record that may reach the output through a sort is its own trace, so it needs an ID.
        per_record = self.granularity.per_record or isinstance(stage, Sort)
        readers = [self._reader(branch, per_record) for branch in stage.branches]
        if isinstance(stage, Sort):
            keyed = [
                rdd.mapPartitionsWithIndex(partial(tasks.keyed, reader, stage.key))
                for rdd, reader in readers
            ]
            ordered: RDD[Any] = united(keyed).sortByKey(stage.ascending, stage.partitions)
            self._sorted[origin] = ordered.values()
            self._to_release.append(ordered)
            return
        read = united([rdd for rdd, _ in readers])
        partitions = stage.partitions or max(jvm.default_partitions(read), 1)
        writer = Writer(origin, stage.combiner, partitions, self._memory_mb, per_record)
        written = [
            rdd.mapPartitionsWithIndex(partial(tasks.written, reader, writer, number))
            for number, (rdd, reader) in enumerate(readers)
        ]
        self.tables[origin] = united(written).partitionBy(partitions, int).values()
        self._to_release.append(self.tables[origin])

    def _reader(self, branch: Branch, per_record: bool) -> tuple[RDD[Any], BranchReader]:
        if branch.origin in self._sorted:
            return self._sorted[branch.origin], partial(tasks.from_sorted, branch)
        if shuffle := self.plan.shuffle(branch.origin):
            reader = partial(tasks.from_shuffle, branch, shuffle.combiner, self._memory_mb)
            return self.tables[branch.origin], reader
        holes = {block: set(indexes) for block, indexes in self.excluded.by_block()}
        reader = partial(tasks.from_input, branch, per_record, holes, self._block_sizes)
        return self.sources[branch.origin].blocks(), reader

    def _tested(self, branch: Branch, oracle: RddOracle) -> RDD[ObservedFailure]:
        rdd, reader = self._reader(branch, per_record=True)
        partitions = max(rdd.getNumPartitions(), 1)
        test = partial(tasks.tested, reader, oracle, MAX_FAILURES // partitions + 1)
        if self.granularity.with_aggregates and branch.origin in self.tables:
            test = partial(tasks.with_aggregates, test, _AGGREGATE_BYTES // partitions)
        return rdd.mapPartitionsWithIndex(test)
