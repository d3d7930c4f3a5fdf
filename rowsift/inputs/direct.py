"""Plain text files on a file system that every machine mounts: any block is one seek away."""

from collections.abc import Sequence

from rowsift.core.addresses import block_address, position_of
from rowsift.inputs.records import Block, RecordSource
from rowsift.inputs.source import file_name
from rowsift.inputs.textblocks import BLOCK_BYTES, read_lines
from rowsift.search import even_spans
from rowsift.spark import jvm
from rowsift.spark.classic import RDD

_Span = tuple[int, str, int, int]


def can_seek(text_file: RDD[str], splits: list[jvm.Split]) -> bool:
    context = text_file.context
    uris = {split.uri for split in splits}
    one_per_suffix = {uri.rpartition(".")[2]: uri for uri in uris}
    return (
        all(uri.startswith("file:") for uri in uris)
        and not any(jvm.codec(context, uri) for uri in one_per_suffix.values())
        and jvm.hadoop_settings(context).get("textinputformat.record.delimiter") is None
    )


class DirectSource(RecordSource):
    def blocks(self) -> RDD[Block]:
        origin = self.origin
        numbered = self.context.parallelize(list(enumerate(self._splits)), self.partitions or 1)
        return numbered.flatMap(lambda pair: _spans(origin, *pair)).map(_read)

    def units(self) -> list[int]:
        """All blocks, known from the files' sizes alone."""
        return [span[0] for pair in enumerate(self._splits) for span in _spans(self.origin, *pair)]

    def shares(self, units: Sequence[int]) -> list[list[int]]:
        tasks = self._tasks_for(len(units) * BLOCK_BYTES / max(sum(self.partition_bytes()), 1))
        return _dealt(units, min(max(tasks, self.context.defaultParallelism), len(units)))

    def read_shares(self, shares: list[list[int]]) -> RDD[Block]:
        spans = [list(map(self._span, share)) for share in shares]
        return self.context.parallelize(spans, len(spans)).flatMap(lambda share: map(_read, share))

    def some_blocks(self, addresses: Sequence[int], partitions: int) -> RDD[Block]:
        return self.read_shares(_dealt(addresses, partitions))

    def _read_here(self, addresses: Sequence[int]) -> list[Block]:
        return [_read(self._span(address)) for address in addresses]

    def _span(self, address: int) -> _Span:
        partition, block, _ = position_of(address)
        return _span(address, self._splits[partition], block)


def _dealt(addresses: Sequence[int], tasks: int) -> list[list[int]]:
    return [list(addresses[span]) for span in even_spans(len(addresses), max(tasks, 1))]


def _span(address: int, split: jvm.Split, block: int) -> _Span:
    start = split.start + block * BLOCK_BYTES
    return (
        address,
        file_name(split.uri),
        start,
        min(start + BLOCK_BYTES, split.start + split.length),
    )


def _spans(origin: int, partition: int, split: jvm.Split) -> list[_Span]:
    blocks = range(-(-split.length // BLOCK_BYTES))
    return [_span(block_address(origin, partition, block), split, block) for block in blocks]


def _read(span: _Span) -> Block:
    return span[0], read_lines(*span[1:])
