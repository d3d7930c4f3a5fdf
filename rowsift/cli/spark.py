"""The Spark session of a command, with Spark's and the job's own chatter kept out."""

import argparse
import gc
import logging
import os
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout, suppress
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile
from typing import TypeVar

from pyspark.sql import SparkSession

from rowsift.cli.jobfile import JobFile
from rowsift.cli.remote import remote_session, remote_url
from rowsift.core.errors import UsageError
from rowsift.debugger.remote import remote_dry_run
from rowsift.dryrun.run import dry_run
from rowsift.spark.errors import SPARK_ERRORS
from rowsift.spark.session import SURVIVING, local_session, session
from rowsift.spark.startup import catalog_left_alone

T = TypeVar("T")


def in_dry_run(
    options: argparse.Namespace, job: JobFile | str, work: Callable[[SparkSession], T]
) -> T:
    """Start Spark, and do the work as one dry run. Standard output is dropped meanwhile."""

    def guarded(spark: SparkSession) -> T:
        try:
            return work(spark)
        finally:
            gc.collect()  # The job's objects may clean up as they go.

    if url := remote_url(options):
        with prints_dropped(), remote_session(url, options) as spark:
            return remote_dry_run(spark, options.allow, lambda _: guarded(spark))
    with prints_dropped(), _spark(options, job) as spark:
        return dry_run(spark, options.allow, lambda _: guarded(spark))


@contextmanager
def prints_dropped() -> Iterator[None]:
    """What the job prints, and what PySpark warns of, would come again with every probe."""
    with (
        Path(os.devnull).open("w", errors="replace") as nowhere,
        redirect_stdout(nowhere),
        warnings.catch_warnings(action="ignore"),
    ):
        yield


def callers_session() -> SparkSession | None:
    """Not only the active one: after Ctrl-C, a thread has none, and its session must not stop."""
    with suppress(*SPARK_ERRORS):
        return SparkSession.active()
    return None


@contextmanager
def _spark(options: argparse.Namespace, job: JobFile | str) -> Iterator[SparkSession]:
    if active := callers_session():
        yield active
        return
    is_local = options.master.startswith("local")
    with TemporaryDirectory(prefix="rowsift-") as warehouse:
        settings = {"spark.sql.warehouse.dir": warehouse, **SURVIVING}
        if is_local and isinstance(job, JobFile):
            settings["spark.executorEnv.PYTHONPATH"] = str(job.path.parent)
        start = local_session if is_local else session
        with quiet_start():
            spark = start(options.master, settings | dict(options.conf))
        with catalog_left_alone(spark), spark:
            yield spark


@contextmanager
def quiet_start() -> Iterator[None]:
    """A JVM started within keeps this standard error, so its and the workers' noise stays out."""
    # py4j logs a traceback when Ctrl-C interrupts a call.
    logging.getLogger().addFilter(lambda record: "py4j" not in record.pathname)
    logging.getLogger("py4j").setLevel(logging.CRITICAL)
    with TemporaryFile() as log, os.fdopen(os.dup(2)) as real:
        os.dup2(log.fileno(), 2)
        try:
            yield
        except SPARK_ERRORS as error:
            log.seek(0)
            reasons = (
                f"{error}\n".splitlines()[1:2] or log.read().decode(errors="replace").splitlines()
            )
            reason = " ".join(reasons[:3]).removeprefix(": ") or error
            raise UsageError(f"Spark did not start: {reason}") from error
        finally:
            os.dup2(real.fileno(), 2)
