"""Inputs that a job gets as an RDD. They are read in blocks of a few thousand records."""

from __future__ import annotations

from abc import abstractmethod
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import accumulate, groupby
from math import ceil
from typing import Any

from pyroaring import BitMap64

from rowsift.core.addresses import MAX_PARTITIONS, block_address, block_of, position_of
from rowsift.core.errors import UsageError
from rowsift.core.subset import Subset
from rowsift.core.text import summarize
from rowsift.inputs.source import Place, Source, file_name
from rowsift.inputs.unreadable import unreadable_text
from rowsift.spark import jvm
from rowsift.spark.classic import RDD
from rowsift.spark.crashes import ReadFailure

Block = tuple[int, list[Any]]
"""A block's address and all its records."""

_SHIPPED_RECORDS = 5_000
_HELD_RECORDS = 100_000
_HELD_BLOCKS = 16


class RecordSource(Source):
    def __init__(self, name: str, origin: int, rdd: RDD[Any], splits: list[jvm.Split]) -> None:
        super().__init__(name, origin)
        self.context = rdd.context
        self.partitions = rdd.getNumPartitions()
        if self.partitions > MAX_PARTITIONS:
            raise UsageError(f"input {name} has more than {MAX_PARTITIONS:,} partitions")
        self.block_sizes: dict[int, list[int]] = {}
        """By partition. A capture fills it in passing, which spares a scan."""
        self._rdd = rdd
        self._splits = splits
        self._held_records: dict[int, Any] = {}
        self._held_blocks: dict[int, list[Any]] = {}

    @abstractmethod
    def blocks(self) -> RDD[Block]:
        """All blocks, in the partitions of the input."""

    @abstractmethod
    def some_blocks(self, addresses: Sequence[int], partitions: int) -> RDD[Block]: ...

    def units(self) -> list[int]:
        """The parts that can be read alone, by the address of their first block."""
        return [block_address(self.origin, partition, 0) for partition in range(self.partitions)]

    def shares(self, units: Sequence[int]) -> list[list[int]]:
        """Some units, dealt out to tasks."""
        return [[unit] for unit in units]

    def read_shares(self, shares: list[list[int]]) -> RDD[Block]:
        """A partition for each share."""
        return jvm.only_partitions(self.blocks(), [position_of(unit)[0] for (unit,) in shares])

    @abstractmethod
    def _read_here(self, addresses: Sequence[int]) -> list[Block]: ...

    def whole(self) -> RDD[Any]:
        return self._rdd

    def partition_bytes(self) -> list[int]:
        """The stored size of each partition. Empty for an RDD that we do not read from files."""
        return [split.length for split in self._splits]

    def select(self, subset: Subset) -> RDD[Any]:
        if len(subset) <= _SHIPPED_RECORDS:
            return self.context.parallelize(self.values(subset), 1)
        return self._picked(subset)

    def prepare(self, subset: Subset) -> None:
        if len(subset) <= _SHIPPED_RECORDS:
            self.values(subset)

    def everything(self) -> Subset:
        return Subset.of_blocks(
            (block_address(self.origin, partition, block), size)
            for partition, sizes in self._counted().items()
            for block, size in enumerate(sizes)
        )

    def block(self, address: int) -> list[Any]:
        self.hold_blocks([address])
        return self._held_blocks[address]

    def hold_blocks(self, addresses: Sequence[int]) -> None:
        missing = [address for address in addresses if address not in self._held_blocks]
        if len(self._held_blocks) + len(missing) > _HELD_BLOCKS:
            self._held_blocks, missing = {}, list(addresses)
        if missing:
            self._held_blocks.update(self._read_here(missing))

    def values(self, subset: Subset) -> list[Any]:
        held = self._held_records
        if len(held) > _HELD_RECORDS:
            held.clear()
        missing = Subset([address for address in subset if address not in held])
        blocks = [block for block, _ in missing.by_block()]
        if len(blocks) > _HELD_BLOCKS:
            held.update(zip(missing, self._picked(missing).collect(), strict=True))
        else:
            self.hold_blocks(blocks)
            for block, indexes in missing.by_block():
                records = self._held_blocks[block]
                held.update((block + index, records[index]) for index in indexes)
        return [held[address] for address in subset]

    def places(self, subset: Subset) -> list[Place]:
        locate = self._locator(subset)
        places = []
        for address, value in zip(subset, self.values(subset), strict=True):
            file, first_line = locate(block_of(address))
            text = value if isinstance(value, str) else summarize(value)
            places.append(Place(file, first_line + address - block_of(address), text))
        return places

    def unreadable(self, failure: ReadFailure) -> dict[str, str]:
        return unreadable_text(self._rdd, self._splits) if self._splits else {}

    def line_numbers(self, subset: Subset) -> dict[str | None, BitMap64]:
        locate = self._locator(subset)
        lines: dict[str | None, BitMap64] = defaultdict(BitMap64)
        for block, indexes in subset.by_block():
            file, first_line = locate(block)
            lines[file].update([first_line + index for index in indexes])
        return dict(lines)

    def _picked(self, subset: Subset) -> RDD[Any]:
        picks = dict(subset.by_block())
        share = len(subset) / sum(map(sum, self._counted().values()))
        partitions = min(self._tasks_for(share), len(picks))
        return self.some_blocks(list(picks), partitions).flatMap(_picker(picks))

    def _tasks_for(self, share: float) -> int:
        cores = self.context.defaultParallelism
        return min(ceil(self.partitions * share / cores) * cores, self.partitions)

    def _counted(self, wanted: Iterable[int] | None = None) -> dict[int, list[int]]:
        wanted = range(self.partitions) if wanted is None else wanted
        if missing := sorted(set(wanted).difference(self.block_sizes)):
            sizes = self.context.runJob(self.blocks(), _sizes, missing)
            self.block_sizes.update(zip(missing, sizes, strict=True))
        return self.block_sizes

    def _locator(self, subset: Subset) -> Callable[[int], tuple[str | None, int]]:
        """From a block of the subset to its file, and the number of its first line there."""
        splits = self._splits
        # Only a file's own earlier partitions are counted: a sampled run has read none in full.
        needed: set[int] = set()
        for partition in {position_of(block)[0] for block, _ in subset.by_block()}:
            while partition >= 0 and partition not in needed:
                needed.add(partition)
                partition -= not (splits and splits[partition].start == 0)
        sizes = self._counted(needed)
        first_lines, line = {}, 1
        for partition in sorted(needed):
            if splits and splits[partition].start == 0:
                line = 1
            first_lines[partition] = list(accumulate(sizes[partition], initial=line))
            line = first_lines[partition][-1]

        def locate(address: int) -> tuple[str | None, int]:
            partition, block, _ = position_of(address)
            file = file_name(splits[partition].uri) if splits else None
            return file, first_lines[partition][block]

        return locate


def _sizes(blocks: Iterable[Block]) -> list[list[int]]:
    return [[len(records) for _, records in blocks]]


def by_partition(addresses: Sequence[int]) -> dict[int, set[int]]:
    grouped = groupby(sorted(addresses), lambda address: position_of(address)[0])
    return {partition: set(members) for partition, members in grouped}


def _picker(picks: dict[int, Any]) -> Callable[[Block], Iterator[Any]]:
    def pick(block: Block) -> Iterator[Any]:
        address, records = block
        indexes = picks[address]
        if isinstance(indexes, range):
            return iter(records[indexes.start : indexes.stop])
        return map(records.__getitem__, indexes)

    return pick
