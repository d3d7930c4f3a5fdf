"""Run `rowsift debug`."""

import argparse
import io
import logging
import os
import sys
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, redirect_stdout
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile

from py4j.protocol import Py4JError
from pyspark.errors import PySparkException
from pyspark.sql import SparkSession

import rowsift
from rowsift.cli import arguments, files, terminal
from rowsift.cli.jobfile import JobFile
from rowsift.errors import UsageError
from rowsift.session import local_session, session

_EXIT_STATUS = {"found": 0, "no_fault": 1}
_BAD_USAGE, _NO_SURE_ANSWER = 2, 3


def main(argv: Sequence[str] | None = None) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):  # A record may not fit the terminal's encoding.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        return _debug(arguments.parse(argv))
    except (UsageError, OSError) as error:
        print(f"rowsift: {terminal.inert(str(error))}", file=sys.stderr)
        return _BAD_USAGE
    except KeyboardInterrupt:
        print("rowsift: interrupted", file=sys.stderr)
        return _NO_SURE_ANSWER
    except Exception:
        # Python's own status would be 1, which here means that nothing fails.
        logging.exception("rowsift: an unexpected error")
        return _NO_SURE_ANSWER


def _debug(options: argparse.Namespace) -> int:
    inputs, faulty = arguments.inputs(options), arguments.oracle(options)
    job: JobFile | str = options.sql if options.job is None else JobFile.named(options.job)
    files.check_targets(options.json, options.out, options.quarantine, inputs.values())
    with terminal.watching() as watcher, _prints_dropped(), _spark(options, job) as spark:
        report = rowsift.debug(
            job.load() if isinstance(job, JobFile) else job,
            inputs,
            faulty,
            key=None if options.duplicates else options.key,
            spark=spark,
            method=options.method,
            until_clean=options.all,
            timeout=options.timeout,
            steps=True,
            progress=watcher,
        )
    written: list[Path] = []
    try:
        if options.json:
            written += files.write_report(report, options.json)
        if options.out:
            written += (reproduction := files.write_reproduction(report, job, options.out))
            if not reproduction:
                report.notes.append(f"There is no small failing input to write to {options.out}.")
        if options.quarantine:
            written += files.write_quarantine(report, options.quarantine)
    finally:
        terminal.show(report, written, has_oracle=faulty is not None)
    return _EXIT_STATUS.get(report.status, _NO_SURE_ANSWER)


@contextmanager
def _prints_dropped() -> Iterator[None]:
    """What the job prints, and what PySpark warns of, would come again with every probe."""
    with (
        Path(os.devnull).open("w", errors="replace") as nowhere,
        redirect_stdout(nowhere),
        warnings.catch_warnings(action="ignore"),
    ):
        yield


@contextmanager
def _spark(options: argparse.Namespace, job: JobFile | str) -> Iterator[SparkSession]:
    if active := SparkSession.getActiveSession():
        yield active
        return
    is_local = options.master.startswith("local")
    # py4j logs a traceback when Ctrl-C interrupts a call.
    logging.getLogger().addFilter(lambda record: "py4j" not in record.pathname)
    with TemporaryDirectory(prefix="rowsift-") as warehouse:
        settings = {"spark.sql.warehouse.dir": warehouse}
        if is_local and isinstance(job, JobFile):
            settings["spark.executorEnv.PYTHONPATH"] = str(job.path.parent)
        start = local_session if is_local else session
        with _standard_error_captured():
            spark = start(options.master, settings | dict(options.conf))
        with spark:
            yield spark


@contextmanager
def _standard_error_captured() -> Iterator[None]:
    """A JVM started within keeps this standard error, so its and the workers' noise stays out."""
    with TemporaryFile() as log, os.fdopen(os.dup(2)) as real:
        os.dup2(log.fileno(), 2)
        try:
            yield
        except (Py4JError, PySparkException) as error:
            log.seek(0)
            reasons = (
                f"{error}\n".splitlines()[1:2] or log.read().decode(errors="replace").splitlines()
            )
            reason = " ".join(reasons[:3]).removeprefix(": ") or error
            raise UsageError(f"Spark did not start: {reason}") from error
        finally:
            os.dup2(real.fileno(), 2)
