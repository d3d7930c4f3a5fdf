"""In a task: catch the record that crashes an operator, and skip it, repair it or fail with it."""

import base64
import pickle
import traceback
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from hashlib import sha256
from typing import Any, NoReturn

from pyspark import AccumulatorParam, cloudpickle

from rowsift.interactive.channel import ChannelAddress
from rowsift.interactive.excerpts import PackedRecord, pack, shown
from rowsift.rdd.plan.model import Step
from rowsift.rdd.stages.tasks import Cursor

SKIP: Any = ...
"""Drop the record. It is `...`, which stays the same object on every machine."""
ASK = "ask"
MOST_LISTED = 100

LineageId = int | tuple[int, Any] | None
"""An input record's address, or the number of a shuffle and one of its keys."""
TaskSlot = tuple[int, int, int]
"""Operator, lane and partition: the same in every attempt at the same work."""
CrashReport = tuple[int, PackedRecord, str, Any, str, str, PackedRecord | None]
"""Operator, record, traceback, lineage ID, note, outcome and replacement."""
CrashTallies = dict[TaskSlot, list[Any]]
"""The numbers skipped and repaired, and some reports."""


class CrashTallyParam(AccumulatorParam[CrashTallies]):
    """Accumulates crash counts. A retried task replaces its tally, unless it stopped earlier."""

    def zero(self, value: CrashTallies) -> CrashTallies:
        return {}

    def addInPlace(self, value1: CrashTallies, value2: CrashTallies) -> CrashTallies:
        for slot, tally in value2.items():
            if slot not in value1 or sum(tally[:2]) > sum(value1[slot][:2]):
                listed = sum(len(other[2]) for own, other in value1.items() if own != slot)
                del tally[2][max(MOST_LISTED - listed, 0) :]
                value1[slot] = tally
        return value1


@dataclass(frozen=True)
class CrashPolicy:
    """What the tasks do with a record that crashes each operator."""

    token: str
    """Marks our reports in Spark's error text, where a record could not forge it."""
    tallies: Any
    remedies: Mapping[int | None, Any]
    """By operator, or under None for all others: SKIP, ASK or a function."""
    address: ChannelAddress | None

    def at(self, slot: TaskSlot) -> "CrashHandler":
        return CrashHandler(self, slot, self.remedies.get(slot[0], self.remedies.get(None)))


class CrashHandler:
    """Applies the remedy to the records that crash one operator in one task, and counts them."""

    def __init__(self, policy: CrashPolicy, slot: TaskSlot, remedy: Any) -> None:
        self._policy, self._slot, self._remedy = policy, slot, remedy
        self.has_remedy = remedy is not None
        self._tally: list[Any] = []

    def __call__(self, error: Exception, record: Any, lineage_id: LineageId, note: str = "") -> Any:
        """Handle a crash. Gives SKIP, or the record to use instead."""
        if not self.has_remedy or isinstance(error, MemoryError):
            self.fail(error, record, lineage_id, note)
        is_listed = not self._tally or len(self._tally[2]) < MOST_LISTED
        # Before the remedy, which may change the record in place.
        report = self._report(error, record, lineage_id, note) if is_listed else ()
        try:
            replacement = self._decide(error, record, lineage_id, note)
        except Exception as second:
            self.fail(error, record, lineage_id, f"The remedy raised {shown(second)}.")
        if not self._tally:
            self._tally = [0, 0, []]
            if self._policy.tallies is not None:  # Spark reads it when the task has succeeded.
                self._policy.tallies.add({self._slot: self._tally})
        skips = replacement is SKIP
        self._tally[0 if skips else 1] += 1
        if is_listed:
            ending = ("skipped", None) if skips else ("repaired", pack(replacement))
            self._tally[2].append((*report, *ending))
        return replacement

    def fail(self, error: Exception, record: Any, lineage_id: LineageId, note: str) -> NoReturn:
        """Fail the task, with a report of the crash inside the error's text."""
        report = (*self._report(error, record, lineage_id, note), "failed", None)
        encoded = base64.b64encode(pickle.dumps(report)).decode()
        raise RuntimeError(f"rowsift crash {self._policy.token}:{encoded}:") from error

    def fail_again(self, error: Exception, replacement: Any, lineage_id: LineageId) -> NoReturn:
        self.fail(error, replacement, lineage_id, "This is the repaired record, which crashes too.")

    def _decide(self, error: Exception, record: Any, lineage_id: LineageId, note: str) -> Any:
        if self._remedy is SKIP:
            return SKIP
        if self._remedy != ASK or self._policy.address is None:
            return self._remedy(record)
        report = (*self._report(error, record, lineage_id, note), "waiting", None)
        # An excerpt does not tell large records apart.
        whole: Any = cloudpickle.dumps(record) if isinstance(report[1], str) else report[1]
        with self._policy.address.connect() as ask:
            problem, decision = ask(("crash", sha256(whole).digest(), report))
        if problem:
            raise RuntimeError(problem)
        return pickle.loads(decision)

    def _report(
        self, error: Exception, record: Any, lineage_id: LineageId, note: str
    ) -> tuple[Any, ...]:
        frames = "".join(traceback.format_tb(error.__traceback__, -20))
        text = f"{frames}{type(error).__name__}: {' '.join(str(error)[:500].split())}"
        place = (
            (lineage_id[0], pack(lineage_id[1])) if isinstance(lineage_id, tuple) else lineage_id
        )
        return self._slot[0], pack(record), text, place, note


def handling_crashes(
    step: Step,
    records: Iterable[Any],
    cursor: Cursor,
    handler: CrashHandler,
    streams: bool = False,
) -> Iterator[Any]:
    """Apply a step, and hand each crash to the handler.

    `streams` says that no generator fails midway. A generator ends at its first error, so sharing
    `step.apply` would take one for each record, and 8 times as long as the loops below.
    """

    def recover(error: Exception, record: Any) -> list[Any]:
        replacement = handler(error, record, cursor[0])
        try:
            return [] if replacement is SKIP else list(step.apply([replacement]))
        except Exception as second:
            handler.fail_again(second, replacement, cursor[0])

    f = step.function
    if step.kind == "map":
        return _mapped(f, records, recover)
    if step.kind == "mapValues":
        return _mapped(lambda pair: (pair[0], f(pair[1])), records, recover)
    if step.kind == "filter":
        return _filtered(f, records, recover)
    expand = f if step.kind == "flatMap" else partial(_with_key, f)
    return _flattened(expand, records, recover, handler.has_remedy and not streams)


_Recover = Callable[[Exception, Any], list[Any]]


def _mapped(f: Any, records: Iterable[Any], recover: _Recover) -> Iterator[Any]:
    for record in records:
        try:
            yield f(record)  # What the reader raises does not come back here.
        except Exception as error:
            yield from recover(error, record)


def _filtered(f: Any, records: Iterable[Any], recover: _Recover) -> Iterator[Any]:
    for record in records:
        try:
            if f(record):
                yield record
        except Exception as error:
            yield from recover(error, record)


def _flattened(f: Any, records: Iterable[Any], recover: _Recover, whole: bool) -> Iterator[Any]:
    for record in records:
        try:
            results = f(record)
            # What a generator gave before it failed could not be taken back.
            yield from list(results) if whole and type(results) is not list else results
        except Exception as error:
            yield from recover(error, record)


def _with_key(f: Any, pair: Any) -> Iterator[Any]:
    return ((pair[0], value) for value in f(pair[1]))


def as_pair(record: Any) -> tuple[Any, Any]:
    """Unpack and hash a pair as a shuffle would, while a crash can still name the record."""
    key, value = record
    hash(key)
    return key, value
