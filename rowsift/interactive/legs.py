"""In a task: one branch of the plan, from its origin through its watchpoints and steps."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Literal

from rowsift.interactive.channel import Address
from rowsift.interactive.folding import MapSide, ReduceSide
from rowsift.interactive.rescue import Cursor, Rescue, as_pair, rescued
from rowsift.interactive.tap import tapped
from rowsift.rdd.plan.model import Branch, Combiner, Function, Step
from rowsift.spark.tasks import rare_collections

Taps = Mapping[int, list[tuple[Address, str]]]
"""By operator: where its watchpoints listen, and their names."""


@dataclass(frozen=True)
class Leg:
    branch: Branch
    number: int
    """The origin's, as an operator."""
    reads: Literal["blocks", "pairs", "tagged"]
    rescue: Rescue
    taps: Taps
    joins: Collection[int]
    block_sizes: Any

    def records(self, partition: int, items: Iterable[Any], cursor: Cursor) -> Iterator[Any]:
        records = self._watched((self.number, 0), partition, self._read(partition, items, cursor))
        for step in self.branch.steps:
            handler = self.rescue.at((*step.mark, partition))
            records = rescued(step, records, cursor, handler, step.mark[0] in self.joins)
            records = self._watched(step.mark, partition, records)
        return records

    def _watched(
        self, mark: tuple[int, int], partition: int, records: Iterator[Any]
    ) -> Iterator[Any]:
        for address, name in self.taps.get(mark[0], ()):
            records = tapped(address, name, (mark[1], partition), records)
        return records

    def _read(self, partition: int, items: Iterable[Any], cursor: Cursor) -> Iterator[Any]:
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


End = Callable[[Rescue, int, Iterator[Any], Cursor], Iterable[Any]]
"""What a task does with a leg's records, given its partition."""


def run(leg: Leg, end: End | None, partition: int, items: Iterable[Any]) -> Iterator[Any]:
    cursor: Cursor = [None]
    with rare_collections():
        records = leg.records(partition, items, cursor)
        yield from end(leg.rescue, partition, records, cursor) if end else records


def to_group(mark: tuple[int, int]) -> End:
    def end(rescue: Rescue, partition: int, records: Any, cursor: Cursor) -> Iterable[Any]:
        return rescued(Step("map", as_pair), records, cursor, rescue.at((*mark, partition)))

    return end


def to_sort(mark: tuple[int, int], key: Function) -> End:
    def end(rescue: Rescue, partition: int, records: Any, cursor: Cursor) -> Iterable[Any]:
        keyed = Step("map", lambda record: (key(record), (record, cursor[0])))
        return rescued(keyed, records, cursor, rescue.at((*mark, partition)))

    return end


def to_combine(mark: tuple[int, int], combiner: Combiner, reduces: bool, memory_mb: int) -> End:
    def end(rescue: Rescue, partition: int, records: Any, cursor: Cursor) -> Iterable[Any]:
        side = MapSide(combiner, reduces, rescue.at((*mark, partition)))
        return side.fold(records, cursor, memory_mb)

    return end


def combined(
    rescue: Rescue, number: int, merge: Function, memory_mb: int, partition: int, partials: Any
) -> Iterator[Any]:
    return ReduceSide(merge, rescue.at((number, -1, partition))).fold(partials, memory_mb)
