"""Any other RDD: compressed or remote text, or the user's own. A block costs its partition."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import Any

from pyspark import StorageLevel

from rowsift.core.addresses import block_address
from rowsift.core.iterables import chunked
from rowsift.inputs.records import Block, RecordSource, by_partition
from rowsift.spark.classic import RDD

_BLOCK_RECORDS = 4096


class ScannedSource(RecordSource):
    @cached_property
    def _blocks(self) -> RDD[Block]:
        origin = self.origin

        def cut(partition: int, records: Iterable[Any]) -> Iterator[Block]:
            for block, members in enumerate(chunked(records, _BLOCK_RECORDS)):
                yield block_address(origin, partition, block), members

        blocks = self._rdd.mapPartitionsWithIndex(cut)
        # Files read the same each time, but a computed RDD may come in another order.
        return blocks if self._splits else blocks.persist(StorageLevel.MEMORY_AND_DISK)

    def blocks(self) -> RDD[Block]:
        return self._blocks

    def some_blocks(self, addresses: Sequence[int], partitions: int) -> RDD[Block]:
        wanted = by_partition(addresses)

        def keep(partition: int, blocks: Iterable[Block]) -> Iterable[Block]:
            if partition not in wanted:
                return ()
            return (block for block in blocks if block[0] in wanted[partition])

        return self._blocks.mapPartitionsWithIndex(keep)

    def _read_here(self, addresses: Sequence[int]) -> list[Block]:
        blocks = self.some_blocks(addresses, self.partitions)
        return self.context.runJob(blocks, iter, list(by_partition(addresses)))
