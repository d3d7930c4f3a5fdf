"""In a task: replay records one at a time, and note what each operator makes of them."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from rowsift.core.addresses import key_id
from rowsift.core.oracle import Test
from rowsift.interactive.crash_policy import CrashPolicy, handling_crashes
from rowsift.interactive.excerpts import PackedRecord, freeze, pack, shown, thaw
from rowsift.interactive.views import as_test
from rowsift.rdd.plan.model import Step
from rowsift.rdd.stages.copies import private_copy
from rowsift.rdd.stages.tasks import numbered

TEST_RAISED = "the test of records raised"

ShuffleKey = tuple[int, Any]
"""A shuffle's origin, and one of its keys."""
TraceInput = tuple[Any, Any, Collection[ShuffleKey]]
"""A record's address or key, the record, and keys that are wanted besides those that all know."""


def marking_errors(test: Test | str) -> Test:
    """Wrap a user's test, so that its errors can be told from the job's."""
    function = as_test(test, "the test")

    def tested(record: Any) -> bool:
        try:
            return bool(function(record))
        except Exception as error:
            raise RuntimeError(f"{TEST_RAISED} {shown(error)} on {shown(record)}") from None

    return tested


class StagePath(NamedTuple):
    """The steps from an input or a shuffle to the shuffle `sink`, or to the output."""

    origin: int
    steps: tuple[Step, ...]
    sink: int | None


class ReplayResult(NamedTuple):
    """What one task of a replay found: by operator, a count of records and the first few."""

    counts: dict[int, int]
    records: dict[int, list[PackedRecord]]
    sources: list[Any]
    """The address or key behind each record that is shown of the origin."""
    keys: dict[ShuffleKey, int] | None
    """Where the trace goes on, with their lineage IDs. None if they are too many."""


@dataclass(frozen=True)
class Replay:
    """Replays one origin's records: forward, or with `wanted`, to find those that lead there."""

    number: int
    paths: list[StagePath]
    policy: CrashPolicy
    limit: int
    from_shuffle: bool
    wanted: Mapping[int, Collection[Any]] | None = None
    test: Test = bool

    def run(self, most_keys: int, marked: Iterable[TraceInput]) -> Iterator[tuple[Any, ...]]:
        """Replay a partition, and yield the fields of a `ReplayResult`."""
        counts: dict[int, int] = {}
        records: dict[int, list[PackedRecord]] = {}
        sources: list[Any] = []
        keys: dict[ShuffleKey, int] | None = {}
        for source, record, also in marked:
            frozen = freeze(record)
            nodes, ends = self._walk(source, frozen, also, None)
            lacking = False
            for number, _ in nodes:
                lacking = lacking or counts.get(number, 0) < self.limit
                counts[number] = counts.get(number, 0) + 1
            if lacking:  # Walk again to pack the records, now that they are needed.
                sources += [source] * (len(sources) < self.limit)
                for (number, _), packed in self._walk(source, frozen, also, pack)[0].items():
                    if len(kept := records.setdefault(number, [])) < self.limit:
                        kept.append(packed)
            if keys is not None and ends:
                keys.update((key, key_id(*key)) for key in ends)
                keys = keys if len(keys) <= most_keys else None
        yield counts, records, sources, keys

    def keys(self, marked: TraceInput) -> Collection[ShuffleKey]:
        """The keys at which the trace goes on from this record."""
        return self._walk(marked[0], freeze(marked[1]), marked[2], None)[1]

    def keys_fed(self, item: tuple[Any, Any]) -> list[tuple[ShuffleKey, Any]]:
        """Every key that a record feeds, with the record's own address or key."""
        frozen = freeze(item[1])
        ends = (
            (path.sink, end)
            for path in self.paths
            for end in self._through(path.steps, [thaw(frozen)])
        )
        keys = {(sink, _key_of(end)) for sink, end in ends if sink is not None}
        return [(key, item[0]) for key in keys]

    def contributors(self, block: tuple[int, list[Any]]) -> list[tuple[int, Any]]:
        """Find a block's records that lead to anything wanted, at the job's own speed."""
        (first, records), cursor, hits = block, [0], set()
        for path in self.paths:
            for end in self._through(path.steps, numbered(private_copy(records), cursor)):
                if self._is_wanted(path.sink, end, ()):
                    hits.add(cursor[0])
        return [(first + index, records[index]) for index in sorted(hits)]

    def _through(self, steps: Iterable[Step], records: Iterable[Any]) -> Iterable[Any]:
        for step in steps:
            records = handling_crashes(step, records, [None], self.policy.at((*step.mark, 0)))
        return records

    def _is_wanted(self, sink: int | None, end: Any, also: Collection[ShuffleKey]) -> bool:
        if sink is None:
            return bool(self.test(end))
        key = _key_of(end)
        return key in (self.wanted or {}).get(sink, ()) or (sink, key) in also

    def _walk(
        self,
        source: Any,
        frozen: Any,
        also: Collection[ShuffleKey],
        note: Callable[[Any], Any] | None,
    ) -> tuple[dict[tuple[int, Any], Any], set[ShuffleKey]]:
        """The records on the way, by operator and position, and where the trace goes on.

        A position is the same on two ways that share the step, so its record counts once.
        """
        nodes: dict[tuple[int, Any], Any] = {}
        ends: set[ShuffleKey] = set()
        forward = self.wanted is None

        def visit(path: StagePath, depth: int, node: tuple[int, Any], record: Any) -> bool:
            noted = note(record) if note else None  # Before a later function changes it.
            if depth < len(path.steps):
                step, leads = path.steps[depth], forward
                for index, result in enumerate(self._through([step], [record])):
                    position = step.mark[0], (node, step.mark[1], index)
                    leads = visit(path, depth + 1, position, result) or leads
            else:
                leads = forward or self._is_wanted(path.sink, record, also)
                if forward and path.sink is not None:
                    ends.add((path.sink, _key_of(record)))
            if leads:
                nodes[node] = noted
            return leads

        for path in self.paths:
            visit(path, 0, (self.number, None), thaw(frozen))
        if nodes and self.from_shuffle and not forward:
            ends.add((self.paths[0].origin, source))
        return nodes, ends


_NO_KEY = "rowsift.no key"


def _key_of(record: Any) -> Any:
    """A pair's key. A record that is no pair has crashed the shuffle, and feeds no key."""
    try:
        key, _ = record
        hash(key)
    except Exception:
        return _NO_KEY
    return key
