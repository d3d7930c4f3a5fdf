"""In a task: one branch of the plan, from its origin through its watchpoints and steps."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Literal

from rowsift.interactive.channel import Address
from rowsift.interactive.crash_policy import CrashPolicy, OriginCursor, as_pair, handling_crashes
from rowsift.interactive.folding import MapSide, ReduceSide
from rowsift.interactive.tap import tapped
from rowsift.rdd.plan.model import Branch, Combiner, Function, Step
from rowsift.spark.tasks import rare_collections

Taps = Mapping[int, list[tuple[Address, str]]]
"""By operator: where its watchpoints listen, and their names."""


@dataclass(frozen=True)
class BranchTask:
    """What a task needs in order to compute one branch."""

    branch: Branch
    number: int
    """The origin's, as an operator."""
    reads: Literal["blocks", "pairs", "with_ids"]
    policy: CrashPolicy
    taps: Taps
    joins: Collection[int]
    block_sizes: Any

    def records(self, partition: int, items: Iterable[Any], cursor: OriginCursor) -> Iterator[Any]:
        records = self._watched((self.number, 0), partition, self._read(partition, items, cursor))
        for step in self.branch.steps:
            handler = self.policy.at((*step.mark, partition))
            records = handling_crashes(step, records, cursor, handler, step.mark[0] in self.joins)
            records = self._watched(step.mark, partition, records)
        return records

    def _watched(
        self, mark: tuple[int, int], partition: int, records: Iterator[Any]
    ) -> Iterator[Any]:
        for address, name in self.taps.get(mark[0], ()):
            records = tapped(address, name, (mark[1], partition), records)
        return records

    def _read(self, partition: int, items: Iterable[Any], cursor: OriginCursor) -> Iterator[Any]:
        if self.reads == "blocks":
            sizes = []
            for block, records in items:
                sizes.append(len(records))
                for cursor[0], record in enumerate(records, block):
                    yield record
            self.block_sizes.add({(self.branch.origin, partition): sizes})
        elif self.reads == "pairs":
            for pair in items:
                cursor[0] = self.number, pair[0]
                yield pair
        else:
            for record, cursor[0] in items:
                yield record


End = Callable[[CrashPolicy, int, Iterator[Any], OriginCursor], Iterable[Any]]
"""What a task does with its branch's records, given its partition."""


def run(task: BranchTask, end: End | None, partition: int, items: Iterable[Any]) -> Iterator[Any]:
    cursor: OriginCursor = [None]
    with rare_collections():
        records = task.records(partition, items, cursor)
        yield from end(task.policy, partition, records, cursor) if end else records


def to_group(mark: tuple[int, int]) -> End:
    def end(
        policy: CrashPolicy, partition: int, records: Any, cursor: OriginCursor
    ) -> Iterable[Any]:
        return handling_crashes(
            Step("map", as_pair), records, cursor, policy.at((*mark, partition))
        )

    return end


def to_sort(mark: tuple[int, int], key: Function) -> End:
    def end(
        policy: CrashPolicy, partition: int, records: Any, cursor: OriginCursor
    ) -> Iterable[Any]:
        keyed = Step("map", lambda record: (key(record), (record, cursor[0])))
        return handling_crashes(keyed, records, cursor, policy.at((*mark, partition)))

    return end


def to_combine(mark: tuple[int, int], combiner: Combiner, reduces: bool, memory_mb: int) -> End:
    def end(
        policy: CrashPolicy, partition: int, records: Any, cursor: OriginCursor
    ) -> Iterable[Any]:
        side = MapSide(combiner, reduces, policy.at((*mark, partition)))
        return side.fold(records, cursor, memory_mb)

    return end


def combined(
    policy: CrashPolicy, number: int, merge: Function, memory_mb: int, partition: int, partials: Any
) -> Iterator[Any]:
    return ReduceSide(merge, policy.at((number, -1, partition))).fold(partials, memory_mb)
