"""Run code in a thread that the kernel restricts, so that the caller's own thread never is."""

import atexit
import contextvars
import ctypes
import signal
import threading
import time
import weakref
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from queue import Empty
from types import FrameType, ModuleType
from typing import Any, TypeVar

from pyspark import SparkContext

from rowsift.dryrun import kernel
from rowsift.dryrun.outside import Outside
from rowsift.dryrun.patching import Patches
from rowsift.dryrun.state import Guard, directly, is_called_by_library, thread, under
from rowsift.spark.bridge import connection_lent

T = TypeVar("T")

_GRACE_SECONDS = 2
_MADE_BY_JOB = "_rowsift_guarded"


def confined(guard: Guard, context: SparkContext, body: Callable[[], T]) -> T:
    """Meanwhile this thread does what the guard lets through, and passes Ctrl-C on."""
    if not kernel.denied_kinds(guard.allowed):
        return body()
    outside = guard.outside = Outside()
    result: Future[T] = Future()
    with connection_lent(context, result.done) as (take_over_connection, hang_up):

        def work() -> T:
            take_over_connection()
            return body()

        worker = _restricted_thread(guard, work, result, outside.close)
        interrupts = _Interrupts(worker, hang_up)
        try:
            with interrupts.forwarded():
                worker.start()
                while not result.done():
                    interrupts.check()
                    try:
                        outside.serve(timeout=0.2)
                    except Empty:
                        pass
                    except BaseException as error:  # From a signal's handler.
                        interrupts.send(error)
        finally:
            outside.close()
            guard.outside = directly
    worker.join()
    return result.result()


def _restricted_thread(
    guard: Guard, body: Callable[[], T], result: Future[T], ended: Callable[[], None]
) -> threading.Thread:
    def work() -> None:
        try:
            kernel.restrict(guard.overlay.free, guard.allowed)
            result.set_result(body())
        except BaseException as error:
            result.set_exception(error)
        finally:
            ended()

    return threading.Thread(target=contextvars.copy_context().run, args=[work], daemon=True)


class _Interrupts:
    """Signals reach only the main thread, and must stop the confined one."""

    def __init__(self, worker: threading.Thread, wake: Callable[[], None]) -> None:
        self._worker, self._wake = worker, wake
        self._pending: tuple[BaseException, float] | None = None

    def send(self, error: BaseException) -> None:
        def arrived(raised: BaseException) -> None:
            raised.args, self._pending = error.args, None

        self._pending = self._pending or (error, time.monotonic())
        kind = type(type(error).__name__, (type(error),), {"__init__": arrived})
        thread = ctypes.c_ulong(self._worker.ident or 0)
        ctypes.pythonapi.PyThreadState_SetAsyncExc(thread, ctypes.py_object(kind))

    def check(self) -> None:
        """A thread that is stuck in native code is left behind, still guarded."""
        if pending := self._pending:
            waited = time.monotonic() - pending[1]
            if waited > 2 * _GRACE_SECONDS:
                raise pending[0]
            if waited > _GRACE_SECONDS:
                self._wake()

    @contextmanager
    def forwarded(self) -> Iterator[None]:
        earlier = signal.getsignal(signal.SIGINT)
        if threading.current_thread() is not threading.main_thread() or not callable(earlier):
            yield
            return

        def interrupt(number: int, frame: FrameType | None) -> None:
            # First, or the thread would take the jobs that PySpark cancels for a crash.
            self.send(KeyboardInterrupt())
            with suppress(KeyboardInterrupt):
                earlier(number, frame)

        signal.signal(signal.SIGINT, interrupt)
        try:
            yield
        finally:
            signal.signal(signal.SIGINT, earlier)


def install(patches: Patches) -> None:
    """The job's threads are guarded too, and no thread that outlives it is left restricted."""
    patches.method(threading.Thread, "start", _start)
    patches.method(ThreadPoolExecutor, "__init__", _new_pool)
    patches.method(ThreadPoolExecutor, "submit", _submit)
    patches.functions({f"{atexit.__name__}:register": _at_exit})
    patches.method(weakref.finalize, "__init__", _finalize)


def _within_dry_run(function: Callable[..., Any]) -> Callable[..., Any]:
    """A job's clean-up may be called when nothing guards it any more, and is then left out."""
    if is_called_by_library():
        return function
    return lambda *args, **kwargs: thread.guard and function(*args, **kwargs)


def _at_exit(_: Guard, register: Any, function: Any, /, *args: Any, **kwargs: Any) -> Any:
    register(_within_dry_run(function), *args, **kwargs)
    return function


def _finalize(
    _: Guard, initialise: Any, own: Any, target: Any, function: Any, /, *args: Any, **kwargs: Any
) -> None:
    initialise(own, target, _within_dry_run(function), *args, **kwargs)


def _start(guard: Guard, start: Any, new: Any) -> None:
    run = new.run

    def run_guarded() -> None:
        with under(guard):
            run()

    new.run = run_guarded
    start(new)


def _new_pool(guard: Guard, initialise: Any, pool: Any, /, *args: Any, **kwargs: Any) -> None:
    initialise(pool, *args, **kwargs)
    setattr(pool, _MADE_BY_JOB, True)


def _submit(guard: Guard, submit: Any, pool: Any, task: Any, /, *args: Any, **kwargs: Any) -> Any:
    """A pool from before the dry run keeps its own threads, and each task gets a guarded one."""
    if hasattr(pool, _MADE_BY_JOB):
        return submit(pool, task, *args, **kwargs)

    def run_guarded() -> Any:
        with under(guard):
            return task(*args, **kwargs)

    def run_restricted() -> Any:
        result: Future[Any] = Future()
        _restricted_thread(guard, run_guarded, result, lambda: None).start()
        return result.result()

    return guard.outside(lambda: submit(pool, run_restricted))


@contextmanager
def process_state_kept(guard: Guard) -> Iterator[None]:
    """Signal handlers need the main thread, and pyarrow's threads serve the whole process."""
    with ExitStack() as restoring:

        def set_handler(guard: Guard, original: Any, number: int, handler: Any) -> Any:
            earlier = guard.outside(lambda: original(number, handler))
            restoring.callback(guard.outside, lambda: original(number, earlier))
            return earlier

        def start_pools(arrow: ModuleType) -> None:
            """One thread each, started unrestricted: one started by the job would stay bound."""
            from pyarrow import csv

            restoring.callback(arrow.set_cpu_count, arrow.cpu_count())
            restoring.callback(arrow.set_io_thread_count, arrow.io_thread_count())
            arrow.set_cpu_count(1)
            arrow.set_io_thread_count(1)
            guard.outside(lambda: csv.read_csv(arrow.BufferReader(b"a\n1\n")))

        restoring.enter_context(own := Patches())
        own.method(signal, "signal", set_handler)
        if guard.outside is not directly:
            own.when_imported("pyarrow", start_pools)
        yield
