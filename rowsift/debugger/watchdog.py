"""Watch a dry run's tasks: cancel those that hang, and tell how a dead worker died."""

import os
import re
import signal
import threading
import time
from collections.abc import Hashable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path
from typing import NamedTuple

from rowsift.core.failures import ObservedDeath, ObservedHang
from rowsift.core.patience import Patience
from rowsift.core.tracebacks import death_in, hang_in
from rowsift.dryrun import vitals
from rowsift.dryrun.run import DryRun
from rowsift.spark import jvm, plans
from rowsift.spark.classic import SparkContext
from rowsift.spark.crashes import dead_workers_task
from rowsift.spark.errors import SPARK_ERRORS
from rowsift.spark.local_executor import LocalExecutor

_STAGE = re.compile(r"in stage (\d+)\.\d")
_LOOKS_AT_THE_JVM = 8
"""Within the limit. Each pauses the JVM's threads."""


class _Stall(NamedTuple):
    """A task that has stayed at one place for a moment."""

    place: Hashable
    stage: int
    task: int
    worker: int | None
    """The process, if it is not the JVM."""
    hang: ObservedHang


class Watchdog:
    def __init__(self, context: SparkContext, dry: DryRun, patience: Patience) -> None:
        self._context, self._dry, self._patience = context, dry, patience
        self._folder = Path(dry.scratch, vitals.FOLDER)
        self._executor = LocalExecutor.of(context)
        self._since: dict[_Stall, float] = {}
        self._settled: set[int] = set()
        """Tasks that were cancelled, or whose workers left their files behind."""
        self.hangs: dict[int, ObservedHang] = {}
        """By the stage that was cancelled for it."""

    @contextmanager
    def watching(self) -> Iterator[None]:
        self._folder.mkdir(exist_ok=True)
        done = threading.Event()
        thread = threading.Thread(target=self._watch, args=[done], daemon=True)
        with self._executor.surviving_fatal_errors() if self._executor else nullcontext():
            self._dry.outside(thread.start)()
            try:
                yield
            finally:
                done.set()
                thread.join()

    def death_behind(self, error: Exception) -> ObservedDeath | None:
        if not isinstance(error, (*SPARK_ERRORS, Hung)):
            return None
        text = str(error)
        for stage in map(int, _STAGE.findall(text)):
            if stage in self.hangs:
                return self.hangs[stage]
        if (task := dead_workers_task(error)) is None:
            return None
        files = self._folder.glob(f"*-{task}-*{vitals.LAST_WORDS}")
        return death_in("".join(vitals.last_words_of(str(f.with_suffix(""))) for f in files))

    def _watch(self, done: threading.Event) -> None:
        in_jvm: list[_Stall] = []
        looked = time.monotonic()
        with suppress(*SPARK_ERRORS, ConnectionError):  # Spark may be gone.
            while not done.wait(vitals.TICK_SECONDS):
                if time.monotonic() - looked > self._patience.limit / _LOOKS_AT_THE_JVM:
                    in_jvm, looked = self._stalls_in_jvm(), time.monotonic()
                self._judge([*self._stalls_in_workers(), *in_jvm])
            # After a stop, such a task would outlast its cancelled job.
            for stall in self._stalls_in_jvm():
                if self._executor and not jvm.is_stage_running(self._context, stall.stage):
                    self._executor.evict(stall.task)

    def _judge(self, stalls: list[_Stall]) -> None:
        now = time.monotonic()
        for stall in self._since.keys() - stalls:
            waited = now - self._since.pop(stall)
            # A task in the JVM was last seen that much earlier.
            unseen = 0 if stall.worker else self._patience.limit / _LOOKS_AT_THE_JVM
            if stall.stage not in self.hangs:
                self._patience.saw_return(waited - unseen)
        for stall in stalls:
            is_late = now - self._since.setdefault(stall, now) > self._patience.limit
            if stall.task not in self._settled and (is_late or stall.stage in self.hangs):
                self._settled.add(stall.task)
                del self._since[stall]
                self._end(stall)

    def _end(self, stall: _Stall) -> None:
        is_held = stall.task > plans.LAST_REAL_TASK  # A probe on the driver, which has no stage.
        is_new = not is_held and stall.stage not in self.hangs
        if is_new and jvm.is_stage_running(self._context, stall.stage):
            self.hangs[stall.stage] = stall.hang
            jvm.cancel_stage(self._context, stall.stage, str(Hung(stall.stage)))
        if self._executor and stall.worker is None:
            self._executor.evict(stall.task)
        elif stall.worker and (is_held or (self._executor and stall.stage in self.hangs)):
            with suppress(ProcessLookupError):  # Spark would leave it its core for seconds more.
                os.kill(stall.worker, signal.SIGKILL)

    def _stalls_in_workers(self) -> Iterator[_Stall]:
        for file in self._folder.glob(f"*{vitals.PULSE}"):
            stage, task, worker = map(int, file.stem.split("-"))
            if task not in self._settled:
                beat, stacks = vitals.pulse_of(str(file.with_suffix("")))
                if hang := hang_in(stacks, self._patience.seconds):
                    yield _Stall(beat, stage, task, worker, hang)

    def _stalls_in_jvm(self) -> list[_Stall]:
        summary = f"Hang: a regular expression has not ended after {self._patience.seconds:g} s"
        hang = ObservedHang(("crash", "Hang", "regular expression"), summary)
        tasks = self._executor.matching_tasks() if self._executor else ()
        return [_Stall(task.records_read, task.stage, task.number, None, hang) for task in tasks]


class Hung(Exception):
    """Why a stage was cancelled."""

    def __init__(self, stage: int) -> None:
        super().__init__(f"because a task hangs in stage {stage}.0")
