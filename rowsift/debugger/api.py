"""`rowsift.debug`: check the arguments, and debug the job within a dry run."""

from collections.abc import Callable, Collection, Mapping

from pyspark.sql import SparkSession

from rowsift.core.builtin_oracles import BuiltinOracle
from rowsift.core.errors import UsageError
from rowsift.core.meter import Progress
from rowsift.core.oracle import Test
from rowsift.core.report import Report
from rowsift.debugger.remote import remote_dry_run
from rowsift.debugger.request import DebugRequest
from rowsift.dryrun.run import Allow, dry_run
from rowsift.inputs.opening import JobLike, check_before_spark, session_of
from rowsift.inputs.spec import Input
from rowsift.spark.classic import HAS_JVM
from rowsift.spark.connect_client import is_remote


def debug(
    job: JobLike,
    inputs: Mapping[str, Input] | None = None,
    faulty: Test | BuiltinOracle | str | None = None,
    *,
    expect: str | None = None,
    key: Test | str | None = None,
    spark: SparkSession | None = None,
    method: str = "rowsift",
    without: Collection[str] = (),
    explain_all: bool = False,
    until_clean: bool = False,
    timeout: float | None = None,
    hang_after: float | None = None,
    budget: float | None = None,
    seed: int = 0,
    steps: bool = True,
    allow: Allow = (),
    progress: Callable[[Progress], None] | None = None,
) -> Report:
    """Find the few input records that make a job crash or give a wrong output.

    job: a function with one keyword argument per input, a SQL query, or an existing DataFrame.
    faulty: true of a wrong output. A crash needs none.
    expect: in place of `faulty`, SQL that should be true of some output: why is it of none?
    key: what makes two wrong outputs the same failure, if not the job's own key.
    without: optimisations to turn off, from `SWITCHES[method]`.
    explain_all: find a cause for every failing output, not just for one.
    until_clean: set the culprits aside and go on, until the job passes.
    timeout: seconds in all, after which the best set so far is reported.
    hang_after: seconds that one call of a function may take before it is suspected of hanging.
    budget, seed: for a sampling method, the fraction of the input to read at most, and its order.
    steps: also report what each operator makes of a cause's records.
    allow: kinds of effect to let happen, which the dry run would refuse: see docs/dry-run.md.
    """
    request = DebugRequest.checked(
        faulty,
        expect=expect,
        key=key,
        method=method,
        without=without,
        explain_all=explain_all,
        until_clean=until_clean,
        timeout=timeout,
        hang_after=hang_after,
        budget=budget,
        seed=seed,
        steps=steps,
        progress=progress,
    )
    check_before_spark(job, inputs)
    if not HAS_JVM and not (spark or SparkSession.getActiveSession() or is_remote(job)):
        raise UsageError("this PySpark is only a client: start a remote session, or pass spark=")
    session = spark or session_of(job, inputs)
    run = remote_dry_run if is_remote(session) else dry_run
    return run(session, allow, lambda dry: request.report_on(session, dry, job, inputs))
