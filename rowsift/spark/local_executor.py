"""The executor of local mode. It shares the driver's JVM, which a task must not end or clog."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any, NamedTuple

from rowsift.spark.bridge import java, scala_context
from rowsift.spark.classic import SparkContext
from rowsift.spark.errors import SPARK_ERRORS

_FATAL_DEPTH = "org$apache$spark$executor$Executor$$killOnFatalErrorDepth"
_EXECUTOR = "org$apache$spark$scheduler$local$LocalEndpoint$$executor"
_TOP_FRAMES = 8


class MatchingTask(NamedTuple):
    """A task that is within a regular expression, which no interrupt reaches."""

    number: int
    stage: int
    records_read: int


class LocalExecutor:
    def __init__(self, executor: Any) -> None:
        self._executor = executor
        self._running = _field(executor, "runningTasks")
        self._stopped: set[int] = set()
        self._written_off: set[int] = set()

    @staticmethod
    def of(context: SparkContext) -> "LocalExecutor | None":
        """None on a cluster, or if this version of Spark keeps it elsewhere."""
        with suppress(*SPARK_ERRORS):
            if (scala := scala_context(context)).isLocal():
                dispatcher = _field(_field(scala.env(), "rpcEnv"), "dispatcher")
                for endpoint in _field(dispatcher, "endpointRefs").keySet().toArray():
                    if ".LocalEndpoint@" in java("java.util.Objects").toString(endpoint):
                        return LocalExecutor(_field(endpoint, _EXECUTOR))
        return None

    @contextmanager
    def surviving_fatal_errors(self) -> Iterator[None]:
        """A stack overflow then fails its task. Spark reads the setting for this only at start."""
        depth = _field(self._executor, _FATAL_DEPTH)
        _fields().writeField(self._executor, _FATAL_DEPTH, 0, True)
        try:
            yield
        finally:
            with suppress(*SPARK_ERRORS, ConnectionError):
                if self._stopped_have_ended():  # The end of such a thread is a fatal error too.
                    _fields().writeField(self._executor, _FATAL_DEPTH, depth, True)

    def matching_tasks(self) -> Iterator[MatchingTask]:
        for runner in self._runners():
            with suppress(*SPARK_ERRORS):  # It may be starting, or ending.
                number, thread = runner.taskId(), _thread_of(runner)
                if thread is None or number in self._written_off:
                    continue
                stack = thread.getStackTrace()
                top = (stack[n].getClassName() for n in range(min(len(stack), _TOP_FRAMES)))
                if any(name.startswith("java.util.regex.") for name in top):
                    task = _field(runner, "task")
                    metrics = task.metrics()
                    read = metrics.inputMetrics().recordsRead()
                    read += metrics.shuffleReadMetrics().recordsRead()
                    yield MatchingTask(number, task.stageId(), read)

    def evict(self, number: int) -> None:
        """Take back the core of a cancelled task that does not end."""
        for runner in self._runners():
            if runner.taskId() == number and (thread := _thread_of(runner)) is not None:
                try:
                    thread.stop()
                    self._stopped.add(number)
                except SPARK_ERRORS:  # Since Java 20, the thread can only be left running.
                    self._written_off.add(number)
                    killed = java("org.apache.spark.TaskState").KILLED()
                    no_reason = java("java.nio.ByteBuffer").allocate(0)
                    _field(runner, "execBackend").statusUpdate(number, killed, no_reason)

    def _runners(self) -> list[Any]:
        return [entry.getValue() for entry in self._running.entrySet().toArray()]

    def _stopped_have_ended(self) -> bool:
        for _ in range(10):
            if not self._stopped or self._stopped.isdisjoint(self._running.keySet().toArray()):
                return True
            time.sleep(0.05)
        return False


def _fields() -> Any:
    return java("org.apache.commons.lang3.reflect.FieldUtils")


def _field(owner: Any, name: str) -> Any:
    return _fields().readField(owner, name, True)


def _thread_of(runner: Any) -> Any:
    number = _field(runner, "threadId")
    threads = java("org.apache.commons.lang3.ThreadUtils")
    return threads.findThreadById(number) if number > 0 else None
