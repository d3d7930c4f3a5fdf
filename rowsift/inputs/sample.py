"""A part of an input, as an input of its own. The rest is never read."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from operator import itemgetter
from typing import Any

from rowsift.core.addresses import BLOCK_SPAN, block_address, position_of
from rowsift.inputs.records import Block, RecordSource
from rowsift.spark.classic import RDD


class SampledSource(RecordSource):
    """Its addresses are its own, and in the same order as those of the whole input."""

    def __init__(self, source: RecordSource, units: Sequence[int]) -> None:
        self._source = source
        self._shares = source.shares(sorted(units))
        renumbered = partial(_renumbered, source.origin)
        self._blocks = source.read_shares(self._shares).mapPartitionsWithIndex(renumbered)
        super().__init__(source.name, source.origin, self._blocks.flatMap(itemgetter(1)), [])

    def original(self, address: int) -> int:
        partition, block, index = position_of(address)
        share = self._shares[partition]
        # A share lists each of its blocks, or else it is one unit of many blocks.
        return (share[block] if len(share) > 1 else share[0] + block * BLOCK_SPAN) + index

    def blocks(self) -> RDD[Block]:
        return self._blocks

    def some_blocks(self, addresses: Sequence[int], partitions: int) -> RDD[Block]:
        own = {self.original(address): address for address in addresses}
        blocks = self._source.some_blocks(list(own), partitions)
        return blocks.map(lambda block: (own[block[0]], block[1]))

    def _read_here(self, addresses: Sequence[int]) -> list[Block]:
        own = {self.original(address): address for address in addresses}
        return [(own[address], records) for address, records in self._source._read_here(list(own))]


def _renumbered(origin: int, partition: int, blocks: Iterable[Block]) -> Iterator[tuple[int, Any]]:
    for number, (_, records) in enumerate(blocks):
        yield block_address(origin, partition, number), records
