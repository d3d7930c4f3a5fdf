"""The clock, the counters and the budget of one debugging run."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from threading import Event, Thread
from time import perf_counter
from typing import NamedTuple
from uuid import uuid4

from pyspark import SparkContext

from rowsift.core.errors import OutOfTime
from rowsift.core.report import Cost
from rowsift.spark import jvm


class Progress(NamedTuple):
    phase: str
    candidates: int | None
    probes: int
    seconds: float


class Ledger:
    def __init__(
        self,
        context: SparkContext,
        timeout: float | None,
        watcher: Callable[[Progress], None] | None,
    ) -> None:
        self._context, self._timeout, self._watcher = context, timeout, watcher
        self._started = perf_counter()
        self._debugging_since: float | None = None
        self._jobs_before = self._probes = self._actions = 0
        self._phase = "first run"
        self._candidates: int | None = None
        self.first: Cost | None = None
        self.timeline: list[tuple[float, int]] = []
        self.traced = 0

    @contextmanager
    def enforcing(self) -> Iterator[None]:
        """Cancel our Spark jobs, and no others, once time is up."""
        if self._timeout is None:
            yield
            return
        tag, done = f"rowsift-{uuid4().hex}", Event()

        def cancel_when_late() -> None:
            wait = self._timeout
            while not done.wait(wait):
                self._context.cancelJobsWithTag(tag)
                wait = 0.5  # The user's function may start another job.

        watchdog = Thread(target=cancel_when_late, daemon=True)
        self._context.addJobTag(tag)
        watchdog.start()
        try:
            yield
        except Exception:
            self.check()
            raise
        finally:
            done.set()
            watchdog.join()
            self._context.removeJobTag(tag)

    def check(self) -> None:
        if self._timeout is not None and perf_counter() - self._started >= self._timeout:
            raise OutOfTime

    def first_run_ended(self) -> None:
        if self._debugging_since is None:
            self._debugging_since = perf_counter()
            self._jobs_before, self._actions = jvm.jobs_started(self._context), 0

    def first_run_resumed(self) -> None:
        """A sampled first run goes on. What was searched in vain so far counts as part of it."""
        self._debugging_since, self._candidates, self.timeline = None, None, []
        self.enter("first run")
        self.check()

    @property
    def capture_seconds(self) -> float:
        return (self._debugging_since or perf_counter()) - self._started

    def enter(self, phase: str) -> None:
        self._phase = phase
        self._tell()

    def probed(self, count: int = 1) -> None:
        self._probes += count
        self._tell()
        self.check()

    def acted(self) -> None:
        """Count an action on a DataFrame, which Spark may run as several jobs."""
        self._actions += 1

    def left(self, candidates: int) -> None:
        self._candidates = candidates
        if self.first is None:
            self.timeline.append((self._debug_seconds(), candidates))

    def search_begins(self, candidates: int) -> None:
        self.left(candidates)
        self.enter("search")
        if self.first is None:
            self.traced = candidates

    def answered(self, records: int) -> None:
        self.left(records)
        self.first = self.first or self.cost()

    def cost(self) -> Cost:
        if self._debugging_since is None:
            return Cost(0.0, 0, 0, 0)
        jobs = jvm.jobs_started(self._context) - self._jobs_before
        return Cost(self._debug_seconds(), self._probes, jobs, self._actions or jobs)

    def _debug_seconds(self) -> float:
        return perf_counter() - (self._debugging_since or perf_counter())

    def _tell(self) -> None:
        if self._watcher:
            seconds = perf_counter() - self._started
            self._watcher(Progress(self._phase, self._candidates, self._probes, seconds))
