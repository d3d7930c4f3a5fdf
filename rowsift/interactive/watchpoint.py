"""The driver's side of a watchpoint."""

from collections import defaultdict
from dataclasses import dataclass, field
from threading import Condition
from typing import Any

from pyspark import cloudpickle

from rowsift.core.errors import UsageError
from rowsift.core.oracle import Test
from rowsift.core.text import counted
from rowsift.interactive.excerpts import PackedRecord, unpack
from rowsift.interactive.operators import Operator
from rowsift.interactive.tap import WatchReport
from rowsift.interactive.views import Records, as_test, printable


@dataclass
class _Attempt:
    matched: int = 0
    errors: int = 0
    first_error: str | None = None
    records: list[PackedRecord] = field(default_factory=list)


class Watchpoint:
    """The records that leave an operator and match the guard, as they come.

    All that it shows is for the present guard, and from one attempt at each partition.
    """

    def __init__(self, operator: Operator, guard: Test | str, limit: int) -> None:
        self.operator, self.limit = operator, limit
        self._changed = Condition()
        self._version, self._expects_more = 0, True
        self._held: dict[tuple[int, int], int] = {}
        self._attempts: dict[tuple[int, int], dict[str, _Attempt]] = defaultdict(dict)
        self._finished: set[tuple[int, int]] = set()
        self.guard = guard

    @property
    def guard(self) -> Test | str:
        """The test. Setting it empties the watchpoint, and reaches running tasks within 0.1 s."""
        return self._guard

    @guard.setter
    def guard(self, guard: Test | str) -> None:
        test = as_test(guard, "the guard")
        try:
            pickled: bytes = cloudpickle.dumps(test)
        except Exception as error:
            raise UsageError(f"the guard cannot be sent to the executors: {error}") from None
        with self._changed:
            self._guard, self._pickled = guard, pickled
            self._empty()

    @property
    def records(self) -> Records:
        with self._changed:
            packed = [record for attempt in self._shown() for record in attempt.records]
            return Records(map(unpack, packed), self.matched)

    @property
    def matched(self) -> int:
        return sum(attempt.matched for attempt in self._shown())

    @property
    def dropped(self) -> int:
        """Matches beyond the limit."""
        with self._changed:
            return self.matched - sum(len(attempt.records) for attempt in self._shown())

    @property
    def errors(self) -> int:
        """Records on which the guard raised. They do not match, and the job goes on."""
        return sum(attempt.errors for attempt in self._shown())

    @property
    def first_error(self) -> str | None:
        return next(filter(None, (attempt.first_error for attempt in self._shown())), None)

    def wait(self, count: int = 1, timeout: float = 60) -> Records:
        """The records, once `count` match, the run has ended, or `timeout` seconds have passed."""
        with self._changed:
            self._changed.wait_for(lambda: self.matched >= count or not self._expects_more, timeout)
            return self.records

    def __repr__(self) -> str:
        with self._changed:
            lines = [f"Watchpoint at {self.operator}, {self.dropped:,} dropped: {self.records!r}"]
            if self.errors:
                error = printable(str(self.first_error))
                lines.append(f"The guard raised on {counted(self.errors, 'record')}: {error}")
        return "\n".join(lines)

    def restart(self) -> None:
        """Forget all matches. The session calls this before the records are computed anew."""
        with self._changed:
            self._finished.clear()
            self._empty()

    def expect(self, more: bool) -> None:
        """Say whether more matches may come. The session calls this as a run begins and ends."""
        with self._changed:
            self._expects_more = more
            self._changed.notify_all()

    def receive(self, report: WatchReport) -> tuple[int, Any, bool]:
        """Take a task's report. Gives the guard's version, its pickle and whether there is room."""
        with self._changed:
            if report.slot in self._finished:  # A sort, or a second reader, computes it again.
                return -2, None, False
            attempts = self._attempts[report.slot]
            attempt = attempts.setdefault(report.attempt, _Attempt())
            room = self.limit - sum(n for slot, n in self._held.items() if slot != report.slot)
            is_current = report.version == self._version
            if is_current:
                attempt.matched, attempt.errors = report.matched, report.errors
                attempt.first_error = report.first_error
                if report.record is not None and len(attempt.records) < room:
                    attempt.records.append(report.record)
            if report.finished:
                self._finished.add(report.slot)
                attempts = self._attempts[report.slot] = {report.attempt: attempt}
            self._held.pop(report.slot, None)
            if held := max(len(each.records) for each in attempts.values()):
                self._held[report.slot] = held
            self._changed.notify_all()
            return self._version, None if is_current else self._pickled, len(attempt.records) < room

    def _shown(self) -> list[_Attempt]:
        """For each partition, the attempt that finished, or else the one that found most."""
        with self._changed:
            slots = (self._attempts[slot].values() for slot in sorted(self._attempts))
            return [max(attempts, key=lambda a: (a.matched, a.errors)) for attempts in slots]

    def _empty(self) -> None:
        self._version += 1
        self._attempts.clear()
        self._held.clear()
