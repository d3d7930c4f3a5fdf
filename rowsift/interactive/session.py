"""The one object that the user holds: a job, its open inputs, and its latest run."""

import os
import re
import warnings
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import Future, wait
from contextlib import ExitStack, contextmanager, suppress
from functools import cached_property, partial
from typing import Any, Self
from uuid import uuid4

from pyspark import InheritableThread
from pyspark.errors import PySparkException
from pyspark.sql import SparkSession

from rowsift.core.errors import UsageError
from rowsift.core.oracle import Test
from rowsift.dryrun.run import Allow, joined_or_new
from rowsift.inputs.opening import as_function, opened_records, session_of
from rowsift.inputs.spec import Input
from rowsift.interactive.breakpoint import Breakpoint
from rowsift.interactive.channel import Channel
from rowsift.interactive.crash_policy import SKIP
from rowsift.interactive.crashes import Crash, Crashes
from rowsift.interactive.operators import OperatorGraph, Operators, Which
from rowsift.interactive.replay import TEST_RAISED, marking_errors
from rowsift.interactive.runner import SessionRunner
from rowsift.interactive.tap import WatchReport
from rowsift.interactive.tracing import Tracer
from rowsift.interactive.views import Trace, check_limit, overview
from rowsift.interactive.watchpoint import Watchpoint
from rowsift.rdd.lineage.tasks import crash_lineage
from rowsift.spark import jvm
from rowsift.spark.bridge import sealed
from rowsift.spark.classic import RDD
from rowsift.spark.errors import Py4JJavaError

Action = Callable[[RDD[Any]], Any]

_NO_KEY: Any = object()


class Session:
    """Debug an RDD job interactively. Close it, or use `with`, to free its shuffles and port."""

    def __init__(
        self,
        job: Callable[..., Any],
        inputs: Mapping[str, Input],
        spark: SparkSession | None = None,
        *,
        allow: Allow = (),
    ) -> None:
        """`allow`: kinds of effect to let happen, which the dry run would refuse."""
        if not callable(job):
            raise UsageError("the job must be a function of RDDs")
        spark = spark or session_of(job, inputs)
        job, inputs = as_function(spark, job, inputs)
        self._context, self._job_tag = spark.sparkContext, f"rowsift-{uuid4().hex}"
        self._watchpoints: dict[str, Watchpoint] = {}
        self._running: Future[Any] | None = None
        self._is_open = True
        with ExitStack() as cleanup:
            dry = self._dry = cleanup.enter_context(joined_or_new(spark, allow))
            sources = cleanup.enter_context(opened_records(spark, inputs))
            self._graph = dry.confined(
                partial(OperatorGraph, partial(dry.result, job), list(inputs), self._context)
            )
            self._runner = SessionRunner(self._graph, sources)
            cleanup.callback(self._runner.close)
            self._cleanup = cleanup.pop_all()

    @property
    def operators(self) -> Operators:
        """The job's operators. Refer to one by number, name, or method's or function's name."""
        return self._graph.operators

    @property
    def output(self) -> RDD[Any]:
        """The job's result, while the session is open. An action reruns only its last stage."""
        with self._working() as runner:
            return sealed(runner.records(self._graph.plan.output, watched=True))

    @property
    def crashes(self) -> Crashes:
        """The records that were skipped or repaired."""
        with self._working() as runner:
            return runner.crashes.listed()

    def run(self, action: Action = overview, *, lineage: bool = False) -> Any:
        """Run the whole job, and give what `action` makes of its output.

        lineage: note which lines feed each key, so that a backward trace replays only those.
        """
        return self._begin(action, lineage)()

    def start(self, action: Action = overview, *, lineage: bool = False) -> Future[Any]:
        """Run the job as `run` does, in the background."""
        finish, future = self._begin(action, lineage), Future[Any]()

        def work() -> None:
            try:
                self._context.addJobTag(self._job_tag)
                future.set_result(finish())
            except BaseException as error:
                future.set_exception(error)

        future.set_running_or_notify_cancel()
        self._running = future
        InheritableThread(work, daemon=True).start()
        return future

    def breakpoint(self, operator: Which) -> Breakpoint:
        """Set a breakpoint, before, during or after a run. It costs the job nothing."""
        return Breakpoint(self, self._graph.find(operator))

    def watch(self, operator: Which, guard: Test | str, limit: int = 100) -> Watchpoint:
        """In the runs that follow, fetch up to `limit` of its records that match the guard."""
        number, name = self._graph.find(operator), uuid4().hex
        watchpoint = Watchpoint(self._graph.operator(number), guard, check_limit(limit))
        self._invalidate(number)
        self._watchpoints[name] = watchpoint
        self._runner.taps.setdefault(number, []).append((self._channel.address, name))
        return watchpoint

    def on_crash(
        self,
        repair: Callable[[Any], Any] | None = None,
        *,
        ask: Callable[[Crash], Any] | None = None,
        at: Which | None = None,
    ) -> None:
        """Say what becomes of a record that crashes the operator `at`, or any other.

        repair: SKIP, or a function of the record, which runs in the task.
        ask: a function of the Crash, which runs on the driver while the task waits.
        Either function gives the record to use instead, or SKIP. With neither, the job fails.
        """
        if ask is not None and (repair is not None or not callable(ask)):
            raise UsageError("ask must be a function, and goes without repair")
        if repair is not None and repair is not SKIP and not callable(repair):
            raise UsageError("repair must be a function or SKIP")
        number = None if at is None else self._graph.find(at)
        self._invalidate(number)
        if ask is None:
            self._runner.crashes.set_remedy(number, repair)
        else:
            self._runner.crashes.set_decider(number, ask, self._channel.address)

    def backward(
        self,
        where: Test | str | None = None,
        *,
        key: Any = _NO_KEY,
        at: Which | None = None,
        limit: int = 5,
    ) -> Trace:
        """From the output that `where` is true of, or the pair with `key`, to its input lines.

        at: choose among this operator's records in place of the outputs.
        limit: how many records to fetch at each operator. All are counted.
        """
        if (where is None) == (key is _NO_KEY):
            raise UsageError("choose the record either by a test or by its key")
        test = marking_errors(partial(_has_key, key) if where is None else where)
        graph = self._graph
        last = graph.plan.output if at is None else graph.branches(graph.find(at))
        with self._working() as runner:
            return Tracer(runner, check_limit(limit)).backward(last, test)

    def forward(self, file: str | os.PathLike[str], line: int, *, limit: int = 5) -> Trace:
        """From an input line, counted from 1, to the outputs that it feeds."""
        with self._working() as runner:
            return Tracer(runner, check_limit(limit)).forward(runner.places.addresses(file, line))

    def close(self) -> None:
        """Free the shuffles and the port, and cancel a run in the background."""
        self._is_open = False
        with self._cleanup:
            while self._running and not self._running.done() and not jvm.is_stopped(self._context):
                self._context.cancelJobsWithTag(self._job_tag)
                wait([self._running], 0.5)  # Its action may start another job.

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"{'Session' if self._is_open else 'Closed session'} of\n{self.operators!r}"

    @cached_property
    def _channel(self) -> Channel:
        channel = Channel(self._context, self._answer)
        self._cleanup.callback(channel.close)
        return channel

    def _answer(self, request: tuple[Any, ...]) -> Any:
        if request[0] == "crash":
            return self._runner.crashes.decide(*request[1:])
        report = WatchReport(*request[1:])
        return self._watchpoints[report.watchpoint].receive(report)

    @contextmanager
    def _working(self) -> Iterator[SessionRunner]:
        with self._explaining_errors(), self._dry.guarding():
            yield self._runner

    @contextmanager
    def _explaining_errors(self) -> Iterator[None]:
        if not self._is_open:
            raise UsageError("the session is closed")
        try:
            with self._runner.crashes.naming_culprits(), self._dry.refusals_explained():
                yield
        except (Py4JJavaError, PySparkException) as error:
            if found := re.search(rf"RuntimeError: ({TEST_RAISED} .*)", str(error)):
                raise UsageError(found[1]) from None
            if self._runner.captured and crash_lineage(str(error)):
                # A merge crashed in a shuffle with lineage. Only one without can name the culprit.
                self._runner.forget(set(self._graph.numbers.values()))
                with self._runner.crashes.naming_culprits():
                    self.output.count()
            raise

    def _check_idle(self) -> None:
        with self._working():
            if self._running and not self._running.done():
                raise UsageError("the job is still running: wait for its result first")

    def _invalidate(self, number: int | None) -> None:
        """Have the records computed anew, from this operator on or everywhere."""
        self._check_idle()
        everything = {operator.number for operator in self.operators}
        numbers = everything if number is None else self._graph.from_here_on(number)
        self._runner.forget(numbers)
        for watchpoint in self._watchpoints.values():
            if watchpoint.operator.number in numbers:
                watchpoint.restart()

    def _begin(self, action: Action, lineage: bool) -> Callable[[], Any]:
        if lineage and (self._watchpoints or self._runner.crashes.has_remedies):
            raise UsageError("lineage goes without watchpoints and on_crash; traces do not need it")
        self._invalidate(None)
        self._expect(True)
        return partial(self._finish, action, lineage)

    def _resume(self, number: int, corrected: Any, action: Action) -> Any:
        self._check_idle()
        if corrected is not None:
            self._invalidate(self._graph.correct(number, corrected))
        self._expect(True)
        return self._finish(action)

    def _expect(self, more: bool) -> None:
        for watchpoint in self._watchpoints.values():
            watchpoint.expect(more)

    def _finish(self, action: Action, lineage: bool = False) -> Any:
        runner = self._runner
        with self._explaining_errors(), ExitStack() as ending:
            ending.callback(self._expect, False)
            if lineage:
                # A crash, or a combiner that lineage would change, is left to the run without.
                with self._dry.guarding(), suppress(Py4JJavaError, PySparkException):
                    runner.capture()
            result = action(self.output)
        if (crashes := runner.crashes.counted()).skipped:
            warnings.warn(f"{crashes.summary}; see the session's crashes", stacklevel=3)
        return result


def _has_key(key: Any, record: Any) -> bool:
    return isinstance(record, tuple | list) and len(record) == 2 and bool(record[0] == key)
