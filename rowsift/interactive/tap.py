"""The executor's side of a watchpoint: test each record, report matches, fetch new guards."""

import pickle
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from threading import Event, Lock, Thread
from typing import Any, NamedTuple
from uuid import uuid4

from rowsift.interactive.channel import Ask, ChannelAddress
from rowsift.interactive.excerpts import PackedRecord, pack, shown

_POLL_SECONDS = 0.1


class WatchReport(NamedTuple):
    """A report from one attempt at one partition. The counts are its totals under one guard."""

    watchpoint: str
    slot: tuple[int, int]
    attempt: str
    version: int
    matched: int
    errors: int
    first_error: str | None
    record: PackedRecord | None
    finished: bool


def tapped(
    address: ChannelAddress, watchpoint: str, slot: tuple[int, int], records: Iterable[Any]
) -> Iterator[Any]:
    """Pass the records on, and report those that match the watchpoint's guard."""
    with address.connect() as ask:
        tap, stop = _Tap(ask, watchpoint, slot), Event()
        # A thread, since the task may spend any time between two records.
        poller = Thread(target=tap.poll, args=[stop], daemon=True)
        poller.start()
        try:
            for record in records:
                guard = tap.guard
                try:
                    matches = True if guard(record) else False  # noqa: SIM210 (twice as fast)
                except (Exception, SystemExit) as error:
                    tap.failed(guard, error, record)
                else:
                    if matches:
                        tap.matches(guard, record)
                yield record
        finally:
            stop.set()
            poller.join()
        tap.report(finished=True)


class _Tap:
    def __init__(self, ask: Ask, watchpoint: str, slot: tuple[int, int]) -> None:
        self._ask, self._who, self._lock = ask, (watchpoint, slot, uuid4().hex), Lock()
        self.guard: Callable[[Any], Any] = _never
        self._version, self._has_room = -1, False
        self._matched = self._errors = 0
        self._first_error: str | None = None
        self.report()

    def matches(self, guard: Any, record: Any) -> None:
        with self._lock:
            if guard is self.guard:
                self._matched += 1
                if self._has_room:
                    self._exchange(pack(record), finished=False)

    def failed(self, guard: Any, error: BaseException, record: Any) -> None:
        with self._lock:
            if guard is self.guard:
                self._errors += 1
                self._first_error = self._first_error or f"{shown(error)} on {shown(record)}"

    def poll(self, stop: Event) -> None:
        with suppress(EOFError, OSError):  # The task's last report meets the same error.
            while not stop.wait(_POLL_SECONDS):
                self.report()

    def report(self, finished: bool = False) -> None:
        with self._lock:
            self._exchange(None, finished)

    def _exchange(self, record: PackedRecord | None, finished: bool) -> None:
        counts = self._matched, self._errors, self._first_error
        report = ("watch", *self._who, self._version, *counts, record, finished)
        version, pickled, self._has_room = self._ask(report)
        if version != self._version:
            self._version, self._matched, self._errors, self._first_error = version, 0, 0, None
            self.guard = _never if pickled is None else _loaded(pickled)


def _never(record: Any) -> bool:
    return False


def _loaded(pickled: bytes) -> Callable[[Any], Any]:
    try:
        guard: Callable[[Any], Any] = pickle.loads(pickled)
    except Exception as error:
        reason = f"the guard cannot be loaded on the executor: {error!r}"

        def guard(record: Any) -> Any:
            raise RuntimeError(reason)

    return guard
