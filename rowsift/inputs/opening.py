"""What every entry point begins with: a session, a job that fits its inputs, and open inputs."""

import copyreg
import dataclasses
import inspect
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from pyspark import cloudpickle
from pyspark.sql import DataFrame, SparkSession

from rowsift.core.errors import UsageError
from rowsift.core.meter import Meter
from rowsift.inputs import jobs
from rowsift.inputs.options import check_options
from rowsift.inputs.records import RecordSource
from rowsift.inputs.source import Source
from rowsift.inputs.spec import Input, Lines, Opener, Table
from rowsift.spark.classic import RDD
from rowsift.spark.metering import meter_for
from rowsift.spark.session import local_session

JobLike = Callable[..., Any] | DataFrame | str

_MARKERS_BY_NAME = """
import copyreg, dataclasses, pkgutil
by_name = lambda marker: (pkgutil.resolve_name, ("dataclasses:" + marker.name,))
copyreg.dispatch_table.setdefault(type(dataclasses._FIELD), by_name)
"""


def session_of(job: JobLike, inputs: Mapping[str, Input] | None) -> SparkSession:
    for given in (job, *(inputs or {}).values()):
        if isinstance(given, DataFrame):
            return given.sparkSession
        if isinstance(given, RDD):
            return SparkSession.builder.getOrCreate()
    return SparkSession.getActiveSession() or local_session()


def check_before_spark(job: object, inputs: Mapping[str, Input] | None) -> None:
    """Refuse the mistakes that show without a session, which takes seconds to start."""
    for name, given in (inputs or {}).items():
        if isinstance(job, str) and isinstance(given, Lines | RDD):
            raise UsageError(f"a query reads tables, and input {name} is not one")
        if isinstance(given, Table):
            check_options(name, given.options)


def as_function(
    spark: SparkSession, job: JobLike, inputs: Mapping[str, Input] | None
) -> tuple[Callable[..., Any], Mapping[str, Input]]:
    if isinstance(job, DataFrame):
        if inputs:
            raise UsageError("an existing DataFrame has its inputs already")
        if job.isStreaming:
            raise UsageError("a streaming DataFrame has no fixed input to search")
        job, inputs = jobs.from_frame(job)
    if isinstance(job, str):  # It may read the catalog's tables alone.
        return jobs.from_sql(spark, job), inputs or {}
    if not inputs:
        raise UsageError("the job needs at least one input")
    if not callable(job):
        raise UsageError("the job must be a function, a SQL query or a DataFrame")
    try:
        inspect.signature(job).bind(**inputs)
    except TypeError as error:
        raise UsageError(f"the job does not fit the inputs {', '.join(inputs)}: {error}") from None
    return job, inputs


def travel_by_value() -> None:
    """Have our code pickled by value, so that the executors need not have it installed."""
    cloudpickle.register_pickle_by_value(sys.modules["rowsift"])
    # PySpark 3.5 would copy the markers that tell a field from a class variable. A dataclass that
    # came back from a task would then have broken the driver's own.
    copyreg.pickle(type(vars(dataclasses)["_FIELD"]), _marker_by_name)


def _marker_by_name(marker: Any) -> tuple[Any, ...]:
    """The worker that unpickles it learns to do the same, for the way back."""
    return eval, (f"exec(lesson) or dataclasses.{marker.name}", {"lesson": _MARKERS_BY_NAME})


@contextmanager
def opened(
    spark: SparkSession,
    inputs: Mapping[str, Input],
    meter: Meter | None = None,
    may_seek: bool = True,
) -> Iterator[list[Source]]:
    """The inputs as origins 0, 1, ... What they cache or copy is dropped on exit."""
    travel_by_value()
    with ExitStack() as cleanup:
        scratch = cache(lambda: Path(cleanup.enter_context(TemporaryDirectory(prefix="rowsift-"))))
        opener = Opener(spark, meter or meter_for(spark.sparkContext), scratch, may_seek)
        sources = []
        for origin, (name, given) in enumerate(inputs.items()):
            sources.append(opener.open(name, origin, given))
            cleanup.callback(sources[-1].release)
        yield sources


@contextmanager
def opened_records(
    spark: SparkSession, inputs: Mapping[str, Input]
) -> Iterator[list[RecordSource]]:
    """Open the inputs and refuse tables, for the techniques that work on RDD jobs alone."""
    for name, given in inputs.items():
        if isinstance(given, Table | DataFrame):
            raise UsageError(f"this works on RDD jobs, and input {name} is a table")
    with opened(spark, inputs) as sources:
        yield [source for source in sources if isinstance(source, RecordSource)]
