"""Traces, one origin at a time: replay its records, and go on with the keys that they lead to."""

import zlib
from array import array
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from rowsift.core.addresses import origin_of
from rowsift.core.oracle import Test
from rowsift.core.subset import Subset
from rowsift.interactive.excerpts import PackedRecord, unpack
from rowsift.interactive.replay import Replay, ReplayResult, StagePath
from rowsift.interactive.runner import SessionRunner
from rowsift.interactive.views import Records, Trace, TraceStep
from rowsift.rdd.lineage.backward import read_table
from rowsift.rdd.lineage.batches import Batch, ids_by_key
from rowsift.rdd.plan import Branch, Sort
from rowsift.rdd.plan.model import Step
from rowsift.spark.classic import RDD

MOST_KEYS = 50_000
"""With more on its way, a trace keeps them in an RDD, and joins."""


class Tracer:
    """Makes one backward or forward trace."""

    def __init__(self, runner: SessionRunner, limit: int) -> None:
        self._runner, self._plan, self._limit = runner, runner.graph.plan, limit
        self._counts: Counter[int] = Counter()
        self._records: dict[int, list[PackedRecord]] = defaultdict(list)
        self._addresses: dict[int, list[int]] = {}
        self._keys: dict[int, dict[Any, int]] = defaultdict(dict)
        """By shuffle: the keys on the way, with their lineage IDs."""
        self._key_rdds: dict[int, list[RDD[Any]]] = defaultdict(list)
        """By shuffle: RDDs of (shuffle, key), among which are its further keys."""

    def backward(self, branches: Sequence[Branch], test: Test) -> Trace:
        """Trace the branches' records that pass the test back to their input lines."""
        all_paths = self._paths(branches)
        for origin in sorted({path.origin for path in all_paths}, reverse=True):
            paths = [path for path in all_paths if path.origin == origin]
            if paths := [
                path for path in paths if path.sink is None or self._is_reached(path.sink)
            ]:
                wanted = {
                    path.sink: set(self._keys[path.sink]) for path in paths if path.sink is not None
                }
                replay = replace(self._replay(origin, paths), wanted=wanted, test=test)
                self._follow(replay, self._candidates(origin, replay), [origin])
        return Trace("backward", self._steps(sorted(self._counts, reverse=True)))

    def forward(self, addresses: Sequence[int]) -> Trace:
        """Trace input records to the outputs that they feed."""
        all_paths = self._paths(self._plan.output)
        passed = set()
        for origin in sorted({path.origin for path in all_paths}):
            own = Subset(addresses).of_origin(origin)
            if own or self._is_reached(origin):
                paths = [path for path in all_paths if path.origin == origin]
                items = self._picked(origin, own) if own else self._reached(origin)
                sinks = [path.sink for path in paths if path.sink is not None]
                self._follow(self._replay(origin, paths), items.map(_marked), sinks)
        for number in self._counts:  # The operator that drops the last record shows as empty.
            passed |= {number, *self._runner.graph.next_after(number)}
        return Trace("forward", self._steps(sorted(passed)))

    def _paths(self, last: Sequence[Branch]) -> list[StagePath]:
        numbers = self._runner.graph.numbers

        def sort_as_step(origin: int, sort: Sort, lane: int) -> Step:
            return Step("filter", partial(_sortable, sort.key), (numbers[origin], lane))

        sinks = [(s, b) for s, b in self._runner.graph.sinks() if s and self._plan.shuffle(s)]
        ends = [*sinks, *((None, branch) for branch in last)]
        return [
            StagePath(unsorted.origin, unsorted.steps, sink)
            for sink, branch in ends
            for unsorted in self._plan.without_sorts([branch], sort_as_step)
        ]

    def _replay(self, origin: int, paths: list[StagePath]) -> Replay:
        runner = self._runner
        policy = replace(runner.crashes.policy, tallies=None)  # The run has counted its crashes.
        is_shuffle = origin in self._plan.stages
        return Replay(runner.graph.numbers[origin], paths, policy, self._limit, is_shuffle)

    def _is_reached(self, shuffle: int) -> bool:
        return bool(self._keys[shuffle] or self._key_rdds[shuffle])

    def _candidates(self, origin: int, replay: Replay) -> RDD[Any]:
        """Give the origin's records to replay, which include all that lie on the trace."""
        runner, sinks = self._runner, {path.sink for path in replay.paths}
        many = [rdd for sink in sinks if sink is not None for rdd in self._key_rdds[sink]]
        items = runner.origin(origin)
        if replay.from_shuffle:
            items = items.map(lambda pair: (pair[0], pair))
        elif many:
            items = items.flatMap(lambda block: enumerate(block[1], block[0]))
        elif sinks <= runner.captured.keys():
            items = self._picked(origin, self._lineage(origin, sinks))
        else:
            items = items.flatMap(replay.contributors)
        if not many:
            return items.map(_marked)
        wanted = runner.context.union(many).map(lambda key: (key, None))
        feeding = items.flatMap(replay.keys_fed).cogroup(wanted, items.getNumPartitions())
        marks = feeding.flatMap(lambda g: ((source, g[0]) for source in g[1][0] if len(g[1][1])))
        joined = items.cogroup(marks, items.getNumPartitions())
        runner.to_release.append(joined)
        return joined.flatMap(lambda g: ((g[0], record, set(g[1][1])) for record in g[1][0]))

    def _lineage(self, origin: int, shuffles: Iterable[Any]) -> Subset:
        """The input's records that fed the keys, or keys with the same lineage IDs."""
        found = Subset()
        for shuffle in shuffles:
            lineage_ids = set(self._keys[shuffle].values())
            read = partial(_addresses, origin, lineage_ids)
            for packed in read_table(self._runner.captured[shuffle], shuffle, lineage_ids, read):
                found += Subset(array("Q", zlib.decompress(packed)))
        return found

    def _picked(self, origin: int, subset: Subset) -> RDD[Any]:
        source, picks = self._runner.sources[origin], dict(subset.by_block())
        if not picks:
            return self._runner.context.parallelize([], 1)
        partitions = min(len(picks), self._runner.context.defaultParallelism)
        blocks = source.some_blocks(list(picks), partitions)
        return blocks.flatMap(lambda b: [(b[0] + index, b[1][index]) for index in picks[b[0]]])

    def _reached(self, shuffle: int) -> RDD[Any]:
        runner, few = self._runner, set(self._keys[shuffle])
        pairs = runner.origin(shuffle)
        if not self._key_rdds[shuffle]:
            return pairs.filter(lambda pair: pair[0] in few).map(lambda pair: (pair[0], pair))
        keys = runner.context.union(self._key_rdds[shuffle]).filter(lambda key: key[0] == shuffle)
        marks = keys.map(lambda key: (key[1], None))
        joined = pairs.map(lambda pair: (pair[0], pair)).cogroup(marks, pairs.getNumPartitions())
        runner.to_release.append(joined)
        reached = joined.filter(lambda g: len(g[1][1]) > 0 or g[0] in few)
        return reached.flatMapValues(lambda sides: sides[0])

    def _follow(self, replay: Replay, marked: RDD[Any], onward: Collection[int]) -> None:
        """Run a replay, and note its records and the keys at which the trace goes on."""
        most = MOST_KEYS // max(marked.getNumPartitions(), 1)
        found = [
            ReplayResult(*f) for f in marked.mapPartitions(partial(replay.run, most)).collect()
        ]
        for part in found:
            self._counts.update(part.counts)
            for number, records in part.records.items():
                self._records[number] += records
            for (shuffle, key), lineage_id in (part.keys or {}).items():
                self._keys[shuffle][key] = lineage_id
        if not replay.from_shuffle:
            self._addresses[replay.number] = [a for part in found for a in part.sources]
        if any(part.keys is None for part in found):
            for shuffle in onward:
                self._key_rdds[shuffle].append(marked.flatMap(replay.keys))

    def _steps(self, numbers: Iterable[int]) -> list[TraceStep]:
        steps = []
        for number in numbers:
            addresses = self._addresses.get(number, [])[: self._limit]
            places = self._runner.places.of(addresses)
            records = Records(
                map(unpack, self._records[number][: self._limit]), self._counts[number]
            )
            operator = self._runner.graph.operator(number)
            steps.append(TraceStep(operator, records, [places[a] for a in addresses]))
        return steps


def _marked(item: tuple[Any, Any]) -> tuple[Any, Any, tuple[()]]:
    return *item, ()


def _sortable(key: Any, record: Any) -> bool:
    """A sort passes on every record, but for one that crashes its key function."""
    key(record)
    return True


def _addresses(origin: int, keys: Collection[int], table: Iterable[Batch]) -> Iterator[bytes]:
    for batch in table:
        lineage_ids = (lineage_id for _, own in ids_by_key(batch, keys) for lineage_id in own)
        yield zlib.compress(
            array(
                "Q", [lineage_id for lineage_id in lineage_ids if origin_of(lineage_id) == origin]
            ),
            1,
        )
