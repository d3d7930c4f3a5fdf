"""`rowsift.lint`: run a job on a sample, and report on what it did."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from functools import cache
from typing import Any

from pyspark.errors import PySparkException
from pyspark.sql import SparkSession

from rowsift.antipatterns.findings import Finding, LintReport
from rowsift.antipatterns.places import Coverage
from rowsift.antipatterns.roundtrips import Edit, growing_closures, round_trips
from rowsift.antipatterns.sample_run import ActionCall, SampleRun
from rowsift.antipatterns.sampling import Sampler
from rowsift.antipatterns.skew import skewed_keys
from rowsift.core.errors import OutOfTime, UsageError
from rowsift.core.meter import Meter
from rowsift.core.tracebacks import python_crash, raised_here
from rowsift.dryrun.refusal import Refused
from rowsift.dryrun.run import Allow, DryRun, current, dry_run
from rowsift.inputs.opening import JobLike, as_function, opened, session_of, travel_by_value
from rowsift.inputs.spec import Input
from rowsift.inputs.table import TableSource
from rowsift.spark import jvm
from rowsift.spark.crashes import first_line
from rowsift.spark.metering import enforcing, meter_for

SAMPLE = 50_000
CLOSURE_BYTES = 1000 << 10  # From this size on, Spark warns of a task.
TIMEOUT_S = 300.0

_LARGEST_SAMPLE = 1_000_000_000


def lint(
    job: JobLike,
    inputs: Mapping[str, Input] | None = None,
    *,
    spark: SparkSession | None = None,
    sample: int = SAMPLE,
    closure_bytes: int = CLOSURE_BYTES,
    timeout: float | None = TIMEOUT_S,
    allow: Allow = (),
) -> LintReport:
    """Find round trips through the driver, casts that block pushdown, large closures and skew.

    job: a function with one keyword argument per input, a SQL query, or an existing DataFrame.
    sample: the job's actions see this many records from the start of each input.
    closure_bytes: the most that a function may capture, pickled.
    timeout: seconds in all, after which the findings so far are reported.
    allow: kinds of effect to let happen, which the dry run would refuse: see docs/dry-run.md.
    """
    check_limits(sample, closure_bytes)
    session = spark or session_of(job, inputs)
    return dry_run(
        session, allow, lambda dry: _lint(dry, session, job, inputs, sample, closure_bytes, timeout)
    )


def _lint(
    dry: DryRun,
    spark: SparkSession,
    job: JobLike,
    inputs: Mapping[str, Input] | None,
    sample: int,
    closure_bytes: int,
    timeout: float | None,
) -> LintReport:
    function, inputs = as_function(spark, job, inputs)
    meter, sampler = meter_for(spark.sparkContext, timeout), Sampler(spark, sample)
    first = SampleRun(spark, sampler)
    remarks: list[Finding | str] = []
    try:
        with (
            jvm.releasing(spark.sparkContext),
            enforcing(spark.sparkContext, meter),
            opened(spark, inputs, meter) as sources,
        ):
            samples = {
                s.name: sampler.sample(s.frame if isinstance(s, TableSource) else s.whole())
                for s in sources
            }

            @cache
            def replay(call: ActionCall, edit: Edit) -> SampleRun:
                again = SampleRun(spark, sampler, first.answers, {call: edit})
                # The edit may well break the job. What it did until then still counts.
                with suppress(Exception, Refused):
                    again.run(function, samples)
                dry.forgive()
                meter.check()
                return again

            remarks += _run_on_sample(first, function, samples, meter, isinstance(job, str))
            for found in (
                round_trips(first, replay),
                growing_closures(first, replay, closure_bytes),
                skewed_keys(spark, first.plans.examined, sampler, meter),
            ):
                remarks.extend(found)
    except OutOfTime:
        remarks.append(f"The time-out of {timeout:g} s ended the examination.")
    remarks += first.plans.findings.values()
    remarks += [each.finding() for each in first.closures.values() if each.size > closure_bytes]
    findings = [remark for remark in remarks if isinstance(remark, Finding)]
    return LintReport(
        sorted(findings, key=lambda finding: (finding.file or "", finding.line or 0)),
        list(dict.fromkeys(remark for remark in remarks if isinstance(remark, str))),
    )


def load(
    loader: Callable[[], JobLike], spark: SparkSession, sample: int = SAMPLE
) -> tuple[JobLike, list[str]]:
    """Import a job under the guards of a sample run. Also gives what that leaves unexamined."""
    travel_by_value()
    sample_run = SampleRun(spark, Sampler(spark, sample))
    with jvm.releasing(spark.sparkContext), sample_run.watching():
        job = loader()
    gap = "The job's file runs Spark actions as it loads. Only its function was examined."
    return job, [gap] if sample_run.used_spark else []


def check_limits(sample: int, closure_bytes: int) -> None:
    if not 2 <= sample <= _LARGEST_SAMPLE:
        raise UsageError(f"the sample must have 2 to {_LARGEST_SAMPLE:,} records, not {sample}")
    if closure_bytes < 1 << 10:
        raise UsageError(f"the limit for closures must be 1024 bytes or more, not {closure_bytes}")


def _run_on_sample(
    first: SampleRun,
    function: Callable[..., Any],
    samples: Mapping[str, Any],
    meter: Meter,
    is_query: bool,
) -> Iterator[str]:
    """Yields what the sample run left unexamined."""
    coverage = Coverage()
    try:
        first.run(coverage.watching()(function), samples)
    except (Exception, Refused) as error:
        current().forgive()
        meter.check()
        if is_query and isinstance(error, PySparkException):
            raise UsageError(f"the query cannot be planned: {first_line(error)}") from None
        if is_query and isinstance(error, Exception):
            raise
        yield f"The job stopped, and the rest of it was not examined: {_reason(error)}"
    else:
        if not first.used_spark:
            yield "The job neither returns, writes nor computes an RDD or a DataFrame."
        if first.saw_cut_result and (skipped := coverage.skipped()):
            lines = ", ".join(map(str, skipped))
            yield f"These lines did not run on the sample, and may on the whole input: {lines}."
    if first.plans.calls_python and not first.saw_udf:
        yield "A Python UDF was pickled before the job was called, so its closure was not weighed."
    for source in sorted(first.plans.other_sources):
        yield f"Pushdown is examined for Spark's own file scans, and the job has a {source}."


def _reason(error: BaseException) -> str:
    if isinstance(error, UsageError):
        return str(error)
    if isinstance(error, Refused):
        return error.message
    return " ".join((python_crash(str(error)) or raised_here(error)).summary.split())
