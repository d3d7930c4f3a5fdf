"""A dry run: the scratch folder, the guard, and a fresh overlay for each run of the job."""

import gc
import os
import traceback
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext, suppress
from functools import cache, partial
from typing import Any, NamedTuple, Self, TypeVar

from pyspark.errors import PySparkException
from pyspark.sql import DataFrame, SparkSession

from rowsift.core.errors import OutOfTime, UsageError
from rowsift.core.scratch import without_scratch
from rowsift.dryrun import (
    confinement,
    gateway,
    kernel,
)
from rowsift.dryrun.overlay import Overlay
from rowsift.dryrun.process import patched, return_to, temporary_files_in
from rowsift.dryrun.readback import Output
from rowsift.dryrun.refusal import Refused, checked_kinds, refusal, refusal_in
from rowsift.dryrun.scratch import ScratchFolder
from rowsift.dryrun.shipping import Shipping
from rowsift.dryrun.state import Guard, thread, under
from rowsift.dryrun.stopping import Stop
from rowsift.dryrun.storage import Storage
from rowsift.dryrun.writes import Writes
from rowsift.spark import bridge
from rowsift.spark.classic import Py4JError, SparkContext
from rowsift.spark.errors import is_private_failure, what_is_lacking
from rowsift.spark.metastore import MARK

T = TypeVar("T")
Allow = str | Collection[str]


class Run(NamedTuple):
    """One call of the job."""

    returned: Any
    outputs: list[Output]
    """What it wrote, in order. If a write crashed, that is the last."""
    crash: Exception | None
    crashed_in_write: bool
    own_actions: int
    """The Spark jobs that it started for other ends than reading and writing."""
    writes: Writes

    def traced(self, frame: DataFrame) -> tuple[DataFrame, bool]:
        """See `Written.traced`."""
        with suppress(Py4JError, PySparkException):
            return self.writes.traced(frame)
        return frame, False


class DryRun:
    """Within `confined` or `guarding`, users' code changes nothing. Close it, or use `with`."""

    def __init__(
        self, spark: SparkSession | None, allow: Allow = (), home: str | None = None
    ) -> None:
        """Without a session it is for a script, whose own is attached later.

        `home` then stands for the setting that says where the scratch folder goes.
        """
        allowed = checked_kinds(allow)
        self.notes = list[str]()
        self._cleanup = ExitStack()
        self._context: SparkContext | None = None
        self._scratch = scratch = ScratchFolder(spark, home, self._cleanup)
        self.scratch = scratch.path
        self._guard = Guard(allowed, scratch.base, scratch.temporary)
        self._shipping = Shipping(scratch.path, scratch.home, allowed)
        self._guard.dry_run = self
        self._is_shared = cache(lambda: scratch.is_seen_by_executors(self._spark.sparkContext))
        self._folder = os.getcwd()
        self._answer: Callable[[BaseException], Any] | None = None
        if spark is not None:
            self._use(spark)

    def _use(self, spark: SparkSession) -> None:
        self._spark, self._context = spark, spark.sparkContext
        self._calls = gateway.SparkCalls(spark, self._guard, self._shipping)
        self._loaded = self._calls.storage = self._new_storage(
            self._scratch.base, defers_writes=False
        )
        self._guard.spark_calls = self._calls

    def attach(self, spark: SparkSession) -> None:
        """Take the session that the script under way has just had started."""
        with under(self._guard, is_trusted=True):
            bridge.keep_temporary_files_in(spark.sparkContext, self._scratch.of_spark)
            bridge.make_active(spark)
            spark.sparkContext.setLocalProperty(MARK, "true")
            self._use(spark)
            self._begin_script()

    def session_renewed(self) -> None:
        with under(self._guard, is_trusted=True):
            bridge.make_active(self._spark)
            self._calls.session.begin_anew()

    @property
    def spark(self) -> SparkSession | None:
        return self._spark if self._context else None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        # With Spark gone, there is no session to put back.
        with under(None), self._cleanup, suppress(Py4JError, ConnectionError, AttributeError):
            if self._context:
                self._loaded.tables.close()
                self._shipping.close()
                self._calls.session.close()

    def confined(self, body: Callable[[], T], timeout: float | None = None) -> T:
        """Under the whole guard, the kernel's part included. A refusal becomes a `UsageError`.

        Ctrl-C and the time-out end it within a second, as `KeyboardInterrupt` and `OutOfTime`.
        """
        if thread.guard is self._guard:
            self.stop_after(timeout)
            return body()
        try:
            return self._in_thread(body, timeout)
        except (KeyboardInterrupt, OutOfTime) as reason:
            answer, self._answer = self._answer, None
            if answer is None:
                raise
            result: T = answer(reason)
        finally:
            self._answer = answer = None
        with suppress(KeyboardInterrupt, OutOfTime):
            self._in_thread(gc.collect, 0.5)  # The job's objects may clean up as they go.
        return result

    def stop_after(self, seconds: float | None) -> None:
        """Give the confined call under way a time-out."""
        if thread.stop:
            thread.stop.after(seconds)

    def if_stopped(self, answer: Callable[[BaseException], Any] | None) -> None:
        """Have the confined call under way return `answer(reason)` in place of raising.

        That is called in the caller's own thread, unguarded, and may call `confined` anew.
        """
        self._answer = answer

    def _in_thread(self, body: Callable[[], T], timeout: float | None) -> T:
        folder, stop = os.getcwd(), Stop()
        stop.after(timeout)
        # This thread closes it if the other one does not get that far.
        with ExitStack() as process_state:
            try:
                guarded = partial(self._run_guarded, body, process_state)
                return confinement.confined(self._guard, self._context, guarded, stop)
            finally:
                if stop.is_abandoned:
                    os.chdir(folder)
                if stop.is_abandoned and self._context:
                    self._calls.is_in_job = False
                    self._calls.storage.tables.close()
                    _unmark(self._context)

    def _run_guarded(self, body: Callable[[], T], process_state: ExitStack) -> T:
        with self.guarding(), process_state:
            process_state.enter_context(temporary_files_in(self._guard.temporary))
            process_state.enter_context(confinement.process_state_kept(self._guard))
            return body()

    @contextmanager
    def guarding(self) -> Iterator[None]:
        """For code that only hands users' functions to Spark: the driver's kernel is left out."""
        if thread.guard is self._guard:
            yield
            return
        folder = os.getcwd()
        self.forgive()  # A thread that the job left behind may have been refused meanwhile.
        if self._context:
            self._context.setLocalProperty(MARK, "true")
        try:
            with patched(), under(self._guard):
                try:
                    yield
                except Exception as error:
                    self.check(error)
                    if is_private_failure(error):  # Not even a black box could do without it.
                        raise UsageError(what_is_lacking(error)) from error
                    raise
                finally:  # Still guarded: after Ctrl-C, this may take a new connection.
                    if self._context:
                        _unmark(self._context)
                self.check()
        except Refused as refused:
            raise UsageError(without_scratch(refused.message)) from None
        except UsageError as error:
            error.args = (without_scratch(str(error)),)
            raise
        finally:
            self._guard.refused = None
            return_to(folder)

    def check(self, error: BaseException | None = None) -> None:
        """Raise the refusal that the job has swallowed, or that `error` stands for."""
        self._guard.check()
        if error is None or isinstance(error, Py4JError | PySparkException | UsageError):
            return
        text = "".join(traceback.format_exception(error))
        if refused := refusal_in(text, kernel.denied_kinds(self._guard.allowed)):
            self._guard.raise_refusal(refused)
        frames = [
            (frame.filename, frame.lineno or 0)
            for frame in traceback.extract_tb(error.__traceback__)
        ]
        if "SQLite objects created in a thread" in text:
            what = "uses a database connection from before the dry run"
            self._guard.raise_refusal(refusal(what, "connect within the job", frames[::-1]))

    def forgive(self) -> None:
        """Go on after a refusal, which has been reported."""
        self._guard.refused = None

    def outside(self, function: Callable[..., T]) -> Callable[..., T]:
        """For the caller's own callbacks, which are no part of the job."""

        def call(*args: Any) -> Any:
            with under(None):
                return self._guard.outside(lambda: function(*args))

        return call

    @contextmanager
    def for_real(self) -> Iterator[None]:
        """For a write that the user has asked rowsift for. The functions behind it stay guarded."""
        with under(self._guard, is_trusted=True):
            yield

    @contextmanager
    def refusals_explained(self) -> Iterator[None]:
        """For the caller's own actions on sealed RDDs. A refusal in a task is a `UsageError`."""
        try:
            yield
        except (Py4JError, PySparkException) as error:
            if refused := refusal_in(str(error), kernel.denied_kinds(self._guard.allowed)):
                raise UsageError(without_scratch(refused.message)) from None
            raise

    def hide(self, files: Iterable[str]) -> None:
        """Every later run begins without them."""
        base = self._guard.overlay = self._scratch.base
        for file in files:
            base.clear(base.resolve(file))

    def load(self, loader: Callable[[], T]) -> T:
        """For code that runs once, as a job's file does. Every run begins with what it changed."""
        with self._in_job():
            loaded = loader()
            self._folder = os.getcwd()
        with under(self._guard, is_trusted=True):
            self._calls.session.keep_what_is_loaded()
        return loaded

    def run(
        self,
        job: Callable[..., Any],
        inputs: Mapping[str, Any],
        keep: bool = False,
        defers_writes: bool = False,
    ) -> Run:
        """Call the job on a fresh overlay. Unless `keep`, its files last until the next run.

        With `defers_writes`, a write takes place only if the job looks at stored data again.
        """
        with under(self._guard, is_trusted=True):
            storage = self._begin_run(keep, defers_writes)
        actions_before = self.actions_so_far()
        returned = crash = None
        try:
            with self._in_job():
                os.chdir(self._folder)
                returned = job(**inputs)
        except SystemExit as stop:  # Its status would pass for ours.
            raise UsageError(
                f"the job calls exit({stop.code!r}): return or raise instead"
            ) from None
        except Exception as error:
            crash = error
        finally:
            with under(self._guard, is_trusted=True):
                storage.writes.abandon_deferred()
                try:
                    returned = storage.writes.pinned(returned)
                finally:
                    storage.tables.close()
        actions = self.actions_so_far() - actions_before
        error_of_write, output = storage.writes.crashed or (None, None)
        in_write = crash is not None and crash is error_of_write
        outputs = storage.writes.outputs + ([output] if in_write and output else [])
        return Run(returned, outputs, crash, in_write, actions, storage.writes)

    def actions_so_far(self) -> int:
        """The session's Spark jobs, but for those with which the guard reads and writes."""
        with under(self._guard, is_trusted=True):
            scheduler = bridge.scala_context(self._spark.sparkContext).dagScheduler()
            return int(scheduler.numTotalJobs()) - self._calls.own_jobs

    @contextmanager
    def script_running(self) -> Iterator[None]:
        """Around a script's full run, on a fresh overlay whose files last."""
        folder = os.getcwd()
        with under(self._guard, is_trusted=True):
            self._guard.overlay = self._scratch.overlay_after(self._guard.overlay, keep=True)
            if self._context:
                self._calls.session.reset()
                self._begin_script()
        try:
            yield
        finally:
            return_to(folder)
            if self._context and not (thread.stop and thread.stop.is_abandoned):
                self._calls.is_in_job, storage = False, self._calls.storage
                with under(self._guard, is_trusted=True):
                    for frame in storage.cached or ():
                        frame.unpersist()
                    storage.cached = None
                    storage.tables.close()
        self.check()

    def _begin_script(self) -> None:
        self._calls.session.begin()  # The gateway would take the script's handle for a new one.
        self._calls.storage = self._new_storage(self._guard.overlay, defers_writes=False)
        self._calls.storage.cached, self._calls.is_in_job = [], True

    def result(self, job: Callable[..., Any], /, **inputs: Any) -> Any:
        """What the job returns, or else what it writes last."""
        run = self.run(job, inputs)
        if run.crash:
            raise run.crash
        if run.returned is None and not run.outputs:
            raise UsageError("the job neither returns nor writes an RDD or a DataFrame")
        return run.outputs[-1].data if run.returned is None else run.returned

    @property
    def outputs(self) -> list[Output]:
        """Of the run under way."""
        return self.writes.outputs

    @property
    def writes(self) -> Writes:
        """Of the run under way, or else the latest."""
        return self._calls.storage.writes

    @contextmanager
    def _in_job(self) -> Iterator[None]:
        was_in_job, self._calls.is_in_job = self._calls.is_in_job, True
        folder = os.getcwd()  # The user's paths are relative to it, wherever the job goes.
        try:
            yield
        except Exception as error:
            self.check(error)
            raise
        finally:
            self._calls.is_in_job = was_in_job
            return_to(folder)
        self.check()

    def _begin_run(self, keep: bool, defers_writes: bool) -> Storage:
        self._calls.session.reset()
        overlay = self._guard.overlay = self._scratch.overlay_after(self._guard.overlay, keep)
        storage = self._calls.storage = self._new_storage(overlay, defers_writes)
        storage.places.partial |= self._loaded.places.partial
        return storage

    def _new_storage(self, overlay: Overlay, defers_writes: bool) -> Storage:
        return Storage(self._spark, self._guard, overlay, self.note, self._is_shared, defers_writes)

    def note(self, text: str) -> None:
        if (text := without_scratch(text)) not in self.notes:
            self.notes.append(text)


def _unmark(context: SparkContext) -> None:
    with suppress(Py4JError, ConnectionError, AttributeError):
        context.setLocalProperty(MARK, None)  # type: ignore[arg-type]


def current() -> DryRun:
    """The dry run that this thread is in."""
    assert thread.guard is not None
    dry: DryRun = thread.guard.dry_run
    return dry


def joined_or_new(spark: SparkSession, allow: Allow) -> AbstractContextManager[DryRun]:
    """The dry run under way, or else a new one, which ends on exit."""
    return DryRun(spark, allow) if thread.guard is None else nullcontext(current())


def dry_run(spark: SparkSession, allow: Allow, body: Callable[[DryRun], T]) -> T:
    """Call `body` within a dry run: the one under way, or else a new one."""
    with joined_or_new(spark, allow) as dry:
        return dry.confined(lambda: body(dry))
