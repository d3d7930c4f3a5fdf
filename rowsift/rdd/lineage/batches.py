"""The form in which pairs cross a shuffle together with their lineage.

A batch is columnar: a few pickles and integer arrays for many thousands of keys. So lineage IDs
cost next to nothing to send, the job merges its values without touching them, and the shuffle files
that Spark keeps anyway are the lineage tables.
"""

import pickle
from array import array
from collections.abc import Callable, Collection, Iterable, Iterator
from functools import partial, reduce
from itertools import accumulate, chain, compress, count, groupby
from operator import itemgetter
from typing import Any, NamedTuple

from pyspark import cloudpickle

from rowsift.core.addresses import ids_of_keys
from rowsift.rdd.lineage.associativity import checking
from rowsift.rdd.plan import Combiner
from rowsift.rdd.stages.folding import ByKey, merge_function, shuffle_results
from rowsift.rdd.stages.memory import fold_and_flush
from rowsift.rdd.stages.merging import merge_spilling
from rowsift.rdd.stages.tasks import Cursor

Batch = tuple[int, "array[int]", "array[int]", "array[int]", "array[int]", bytes, bytes]
"""Writer, the keys' IDs, parts per key, IDs per key, lineage IDs, pickled keys, pickled parts.

A part is a value of a group, or a partial result of a combiner. Either each part has one ID, or a
key's only part has them all.
"""


class PartialAggregate(NamedTuple):
    """What the records with some lineage IDs gave to one key of a shuffle."""

    key_id: int
    key: Any
    parts: list[Any]
    lineage_ids: "array[int] | tuple[int]"
    weight: int
    """Roughly its size in bytes."""


class BatchWriter(NamedTuple):
    """The map side of a shuffle with lineage."""

    origin: int
    combiner: Combiner | None
    partitions: int
    memory_mb: int
    per_record: bool

    def write(
        self, number: int, pairs: Iterator[Any], cursor: Cursor
    ) -> Iterator[tuple[int, Batch]]:
        """Fold the pairs into (partition, batch) pairs. `number` tells this task's from others."""
        if self.combiner:
            pairs = checking(self.combiner, pairs)
        entries: ByKey = {}
        return fold_and_flush(
            pairs,
            partial(self._fold, entries, cursor),
            partial(self._flush, number, entries),
            self.memory_mb,
        )

    def _fold(self, entries: ByKey, cursor: Cursor, pairs: Iterable[Any]) -> None:
        """Add pairs to entries: [ID, part, ID, part, ...], or for Titian [part, ID, ID, ...]."""
        # This is `fold_pairs` with lineage IDs. A combiner that noted them would cost a second
        # call for each pair, and take 1.6 times as long.
        find = entries.get
        if self.combiner is None:
            for key, value in pairs:
                if (entry := find(key)) is None:
                    entries[key] = [cursor[0], value]
                else:
                    entry += cursor[0], value
            return
        create, add = self.combiner.create, self.combiner.add
        if self.per_record:
            for key, value in pairs:
                if (entry := find(key)) is None:
                    entries[key] = [create(value), cursor[0]]
                else:
                    entry[0] = add(entry[0], value)
                    if entry[-1] is not cursor[0]:
                        entry.append(cursor[0])
            return
        for key, value in pairs:
            if (entry := find(key)) is None:
                entries[key] = [cursor[0], create(value)]
            elif entry[-2] is cursor[0]:
                entry[-1] = add(entry[-1], value)
            else:
                entry += cursor[0], create(value)

    def _flush(self, number: int, entries: ByKey) -> Iterator[tuple[int, Batch]]:
        yield from self._batches(number, entries)
        entries.clear()  # Last, since freeing them in the order they were made is faster.

    def _batches(self, number: int, entries: ByKey) -> Iterator[tuple[int, Batch]]:
        origin, partitions = self.origin, self.partitions
        buckets: dict[int, list[Any]] = {partition: [] for partition in range(partitions)}
        for row in zip(ids_of_keys(origin, entries), entries, entries.values(), strict=True):
            buckets[row[0] % partitions] += row
        for partition, bucket in buckets.items():
            if bucket:
                yield partition, self._batch(number, bucket[0::3], bucket[1::3], bucket[2::3])

    def _batch(self, number: int, key_ids: list[int], keys: list[Any], rows: list[Any]) -> Batch:
        if self.combiner and self.per_record:
            parts = [row.pop(0) for row in rows]
            lineage_ids = list(chain.from_iterable(rows))
            part_counts, id_counts = array("I", [1]) * len(rows), array("I", map(len, rows))
        else:
            flat = list(chain.from_iterable(rows))
            lineage_ids, parts = flat[0::2], flat[1::2]
            part_counts = id_counts = array("I", [len(row) >> 1 for row in rows])
        pickles = cloudpickle.dumps(keys), cloudpickle.dumps(parts)
        return (
            number,
            array("Q", key_ids),
            part_counts,
            id_counts,
            array("Q", lineage_ids),
            *pickles,
        )


def merged(
    batches: Iterable[Batch], combiner: Combiner | None, memory_mb: int, cursor: Cursor
) -> Iterable[tuple[Any, Any]]:
    """Merge batches into the shuffle's results. The cursor holds the key that is being merged."""

    def partials(fold: Callable[[list[Any]], Any] | None) -> Iterator[tuple[Any, Any]]:
        for _, key_ids, part_counts, _, _, keys, pickled_parts in batches:
            parts, start = pickle.loads(pickled_parts), 0
            for cursor[0], key, size in zip(key_ids, pickle.loads(keys), part_counts, strict=True):
                if fold is None:
                    yield key, parts[start : start + size]
                else:
                    yield key, parts[start] if size == 1 else fold(parts[start : start + size])
                start += size

    merge = merge_function(combiner)
    by_batch = partials(partial(_folded, merge) if combiner else None)
    return shuffle_results(merge_spilling(by_batch, merge, memory_mb, not combiner), combiner)


def _folded(merge: Callable[[Any, Any], Any], parts: list[Any]) -> Any:
    """Merge parts pairwise. From the left, a merge that copies, as set union does, is quadratic."""
    while len(parts) > 4:
        parts = [*map(merge, parts[0::2], parts[1::2]), *parts[len(parts) & ~1 :]]
    return reduce(merge, parts)


def _spans(batch: Batch, wanted: Collection[int]) -> Iterator[tuple[int, slice, slice]]:
    """For each wanted key in the batch: its position, and where its parts and its IDs lie."""
    _, key_ids, part_counts, id_counts, *_ = batch
    done = parts = lineage_ids = 0
    for position in compress(count(), map(wanted.__contains__, key_ids)):
        parts += sum(part_counts[done:position])
        lineage_ids += sum(id_counts[done:position])
        done = position
        yield (
            position,
            slice(parts, parts + part_counts[position]),
            slice(lineage_ids, lineage_ids + id_counts[position]),
        )


def ids_by_key(batch: Batch, wanted: Collection[int]) -> Iterator[tuple[int, "array[int]"]]:
    """Give the ID of each wanted key in the batch, with the lineage IDs that fed it."""
    for position, _, id_span in _spans(batch, wanted):
        yield batch[1][position], batch[4][id_span]


def weights(batch: Batch, wanted: Collection[int]) -> Iterator[tuple[int, int]]:
    """Give the ID of each wanted key in the batch, with its rough size in bytes."""
    for key, lineage_ids in ids_by_key(batch, wanted):
        yield key, len(lineage_ids) * _bytes_per_id(batch)


def _bytes_per_id(batch: Batch) -> int:
    return 8 + len(batch[6]) // len(batch[4])


def aggregates(
    batches: Iterable[Batch], wanted: Collection[int], split: bool = True
) -> Iterator[tuple[int, PartialAggregate]]:
    """The wanted keys' partial aggregates, each with the number of its writer.

    There is one for each lineage ID if `split`, and otherwise one for each key and batch.
    """
    known_keys: dict[int, Any] = {}
    for batch in batches:
        writer, key_ids, _, _, all_ids, pickled_keys, pickled_parts = batch
        spans = list(_spans(batch, wanted))
        if not spans:
            continue
        if any(key_ids[position] not in known_keys for position, _, _ in spans):
            keys = pickle.loads(pickled_keys)
            known_keys.update((key_ids[position], keys[position]) for position, _, _ in spans)
        all_parts, weight = pickle.loads(pickled_parts), _bytes_per_id(batch)
        for position, part_span, id_span in spans:
            lineage_id, parts, lineage_ids = (
                key_ids[position],
                all_parts[part_span],
                all_ids[id_span],
            )
            key = known_keys[lineage_id]
            if not split or len(parts) != len(lineage_ids):
                yield (
                    writer,
                    PartialAggregate(
                        lineage_id, key, parts, lineage_ids, weight * len(lineage_ids)
                    ),
                )
                continue
            runs = [(source, len(list(run))) for source, run in groupby(lineage_ids)]
            ends = accumulate(map(itemgetter(1), runs))
            for (source, size), end in zip(runs, ends, strict=True):
                yield (
                    writer,
                    PartialAggregate(
                        lineage_id, key, parts[end - size : end], (source,), weight * size
                    ),
                )
