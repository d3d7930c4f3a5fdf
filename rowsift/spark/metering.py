"""Connect a meter to a Spark context: count its jobs, and cancel them once time is up."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from threading import Event, Thread
from uuid import uuid4

from rowsift.core.meter import Meter, Progress
from rowsift.spark import jvm
from rowsift.spark.classic import SparkContext


def meter_for(
    context: SparkContext,
    timeout: float | None = None,
    watcher: Callable[[Progress], None] | None = None,
) -> Meter:
    return Meter(lambda: jvm.jobs_started(context), timeout, watcher)


@contextmanager
def enforcing(context: SparkContext, meter: Meter) -> Iterator[None]:
    """Cancel our Spark jobs, and no others, once time is up."""
    if meter.timeout is None:
        yield
        return
    tag, done = f"rowsift-{uuid4().hex}", Event()

    def cancel_when_late() -> None:
        wait = meter.timeout
        while not done.wait(wait):
            context.cancelJobsWithTag(tag)
            wait = 0.5  # The user's function may start another job.

    watchdog = Thread(target=cancel_when_late, daemon=True)
    context.addJobTag(tag)
    watchdog.start()
    try:
        yield
    except Exception:
        meter.check()
        raise
    finally:
        done.set()
        watchdog.join()
        context.removeJobTag(tag)
