"""The plan as RDDs. Each stage's RDD is kept, so that Spark reads its shuffle files again."""

from collections.abc import Collection, Iterable, Sequence
from functools import partial
from threading import RLock
from typing import Any, Literal

from pyspark import RDD

from rowsift.core.backend import Granularity
from rowsift.core.subset import Subset
from rowsift.inputs.records import RecordSource
from rowsift.interactive import branch_tasks
from rowsift.interactive.branch_tasks import BranchTask, End
from rowsift.interactive.channel import Address
from rowsift.interactive.crashes import CrashDecider
from rowsift.interactive.operators import Outline
from rowsift.interactive.places import Places
from rowsift.rdd.lineage.capture import Capture
from rowsift.rdd.plan import Branch, Sort
from rowsift.spark import jvm
from rowsift.spark.tasks import united


class Flow:
    def __init__(self, outline: Outline, sources: Sequence[RecordSource]) -> None:
        self.outline, self.sources, self.context = outline, sources, sources[0].context
        self.places = Places(sources)
        self.desk = CrashDecider(self.context, outline, self.places)
        self.taps: dict[int, list[tuple[Address, str]]] = {}
        self.captured: dict[int, Capture] = {}
        """For the shuffles that were written with lineage."""
        self.shuffled: list[RDD[Any]] = []
        """Their shuffle files are deleted at the end."""
        self._stages: dict[int, RDD[Any]] = {}
        self._captures: list[Capture] = []
        self._building = RLock()
        self._first_id = jvm.next_rdd_id(self.context)
        self._memory_mb = jvm.worker_memory_mb(sources[0].whole())

    def records(self, branches: Iterable[Branch], watched: bool = False) -> RDD[Any]:
        return united([self._task(branch, None, watched) for branch in branches])

    def origin(self, origin: int) -> RDD[Any]:
        """An input's blocks, a shuffle's pairs, or a sort's (record, lineage ID) pairs."""
        if origin < len(self.sources):
            return self.sources[origin].blocks()
        with self._building:
            if origin not in self._stages:
                self._stages[origin] = self._build(origin)
                self.shuffled.append(self._stages[origin])
            return self._stages[origin]

    def capture(self) -> None:
        """Write all shuffles with their lineage."""
        granularity = Granularity(per_record=True, with_aggregates=False)
        capture = Capture(self.outline.plan, self.sources, granularity, Subset(), self.shuffled)
        self._captures.append(capture)
        results = capture.shuffles()
        self._stages |= results
        self.captured = dict.fromkeys(results, capture)

    def forget(self, numbers: Collection[int]) -> None:
        """Drop the RDDs of these operators, so that they run again."""
        self.desk.forget(numbers)
        for origin, number in self.outline.numbers.items():
            if number in numbers:
                self._stages.pop(origin, None)
                self.captured.pop(origin, None)

    def close(self) -> None:
        self.places.close()
        self.desk.close()
        for capture in self._captures:
            capture.close()
        if not jvm.is_stopped(self.context):
            jvm.delete_shuffles(self.context, self.shuffled, self._first_id)
            for source in self.sources:
                if source.blocks().is_cached:
                    source.blocks().unpersist()

    def _task(self, branch: Branch, end: End | None, watched: bool = True) -> RDD[Any]:
        outline = self.outline
        stage = outline.plan.stages.get(branch.origin)
        reads: Literal["blocks", "pairs", "with_ids"] = "blocks"
        if stage is not None:
            reads = "with_ids" if isinstance(stage, Sort) else "pairs"
        joins = {n for n, call in outline.calls.items() if call.method.lower().endswith("join")}
        task = BranchTask(
            branch,
            outline.numbers[branch.origin],
            reads,
            self.desk.policy,
            {number: list(taps) for number, taps in self.taps.items() if watched},
            joins,
            self.places.block_sizes,
        )
        return self.origin(branch.origin).mapPartitionsWithIndex(
            partial(branch_tasks.run, task, end)
        )

    def _build(self, origin: int) -> RDD[Any]:
        stage, number = self.outline.plan.stages[origin], self.outline.numbers[origin]

        def fed(end: Any, *arguments: Any) -> RDD[Any]:
            lanes = enumerate(stage.branches)
            return united([self._task(b, end((number, lane), *arguments)) for lane, b in lanes])

        built: RDD[Any]
        if isinstance(stage, Sort):
            keyed = fed(branch_tasks.to_sort, stage.key)
            built = keyed.sortByKey(stage.ascending, stage.partitions).values()
        elif stage.combiner is None:
            built = fed(branch_tasks.to_group).groupByKey(stage.partitions)
        else:
            reduces = self.outline.calls[number].method == "reduceByKey"
            partials = fed(branch_tasks.to_combine, stage.combiner, reduces, self._memory_mb)
            merge: Any = partial(
                branch_tasks.combined,
                self.desk.policy,
                number,
                stage.combiner.merge,
                self._memory_mb,
            )
            built = partials.partitionBy(stage.partitions).mapPartitionsWithIndex(merge)
        return built
