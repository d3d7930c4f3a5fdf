"""`rowsift.debug`: open the inputs, run a method within its budget, and leave no trace behind."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager

from pyspark.logger import PySparkLogger
from pyspark.sql import DataFrame, SparkSession

from rowsift.core.errors import OutOfTime, UsageError
from rowsift.core.report import Report
from rowsift.core.subset import Subset
from rowsift.debugger import reporting
from rowsift.debugger.engine import SparkEngine
from rowsift.debugger.methods import METHODS, SAMPLING, SWITCHES
from rowsift.debugger.methods.inquiry import Inquiry
from rowsift.debugger.ready import Ready
from rowsift.dryrun.guard import guarded
from rowsift.inputs import csvcheck
from rowsift.inputs.opening import Job, as_function, opened, session_of
from rowsift.inputs.source import Source
from rowsift.inputs.spec import Input, Table
from rowsift.inputs.table import TableSource
from rowsift.rdd.oracle import Test
from rowsift.spark import catalyst, jvm, settings
from rowsift.spark.ledger import Ledger, Progress

_MOST_ROUNDS = 100


def debug(
    job: Job,
    inputs: Mapping[str, Input] | None = None,
    faulty: Test | Ready | str | None = None,
    *,
    key: Test | str | None = None,
    spark: SparkSession | None = None,
    method: str = "rowsift",
    without: Collection[str] = (),
    explain_all: bool = False,
    until_clean: bool = False,
    timeout: float | None = None,
    budget: float | None = None,
    seed: int = 0,
    steps: bool = True,
    progress: Callable[[Progress], None] | None = None,
) -> Report:
    """Find the few input records that make a job crash or give a wrong output.

    job: a function with one keyword argument per input, a SQL query, or an existing DataFrame.
    faulty: true of a wrong output. A crash needs none.
    key: what makes two wrong outputs the same failure, if not the job's own key.
    without: optimisations to turn off, from `SWITCHES[method]`.
    explain_all: find a cause for every failing output, not just for one.
    until_clean: set the culprits aside and go on, until the job passes.
    timeout: seconds in all, after which the best set so far is reported.
    budget, seed: for a sampling method, the fraction of the input to read at most, and its order.
    steps: also report what each operator makes of a cause's records.
    """
    _check_method(method, without, until_clean)
    spark = spark or session_of(job, inputs)
    function, inputs = as_function(spark, job, inputs)
    has_tables = any(isinstance(given, Table | DataFrame) for given in inputs.values())
    _check_sampling(method, budget, faulty, has_tables, explain_all)
    ledger = Ledger(spark.sparkContext, timeout, progress)
    with ExitStack() as cleanup:
        to_release = cleanup.enter_context(jvm.releasing(spark.sparkContext))
        cleanup.enter_context(_errors_unlogged())
        if has_tables:
            cleanup.enter_context(_sql_state_restored(spark))
        sources: list[Source] = []
        engine = SparkEngine(spark, guarded(function), sources, key, ledger)
        switches, goes_on = frozenset(without), explain_all or until_clean
        rounds = [Inquiry(engine, ledger, switches, goes_on, to_release, budget=budget, seed=seed)]
        stopped = False
        try:
            with ledger.enforcing():
                ledger.enter("open inputs")
                may_seek = "direct_reads" not in without
                sources += cleanup.enter_context(opened(spark, inputs, ledger, may_seek))
                ledger.enter("first run")
                engine.judge_by(faulty)
                METHODS[method](rounds[0])
                stopped = until_clean and not _until_clean(rounds, METHODS[method])
                _check_reading(spark, sources, rounds[0])
        except (OutOfTime, KeyboardInterrupt):
            stopped = True
        ledger.enter("report")
        return reporting.report(rounds, method, stopped, steps)


def _until_clean(rounds: list[Inquiry], method: Callable[[Inquiry], None]) -> bool:
    """Returns False if the job still fails after many rounds."""
    while (last := rounds[-1]).findings:
        if len(rounds) > _MOST_ROUNDS:
            last.note(f"The job still fails without the culprits of {_MOST_ROUNDS} rounds.")
            return False
        culprits = [
            a for f in last.findings for a, role in (f.roles or {}).items() if role == "culprit"
        ]
        excluded = last.excluded + Subset(culprits)
        rounds.append(
            Inquiry(last.engine, last.ledger, last.without, True, last.to_release, excluded)
        )
        last.ledger.enter("run without culprits")
        method(rounds[-1])
    return True


def _check_method(method: str, without: Collection[str], until_clean: bool) -> None:
    if method not in METHODS:
        raise UsageError(f"method must be one of {', '.join(METHODS)}, not {method!r}")
    for switch in without:
        if switch not in SWITCHES.get(method, ()):
            raise UsageError(f"{method} has no optimisation {switch!r} to turn off")
    if until_clean and method != "rowsift":
        raise UsageError("only the method rowsift tells culprits apart, to go on without them")


def _check_sampling(
    method: str, budget: float | None, faulty: object, has_tables: bool, explain_all: bool
) -> None:
    if method not in SAMPLING:
        if budget is not None:
            raise UsageError(f"a budget is for the methods {' and '.join(SAMPLING)}")
    elif budget is not None and not 0 < budget <= 1:
        raise UsageError(f"the budget is a fraction of the input, up to 1, unlike {budget:g}")
    elif has_tables:
        raise UsageError(f"the method {method} samples only jobs whose inputs are RDDs")
    elif explain_all:
        raise UsageError(f"the method {method} stops at its first cause")
    elif isinstance(faulty, Ready) and faulty.kind in ("minimum", "maximum", "deviations"):
        raise UsageError(
            f"the oracle {faulty.kind} needs the full run, which {method} does not make"
        )


def _check_reading(spark: SparkSession, sources: Sequence[Source], inquiry: Inquiry) -> None:
    """A misread file may hide a failure, or be the reason for one."""
    for source in sources:
        if isinstance(source, TableSource) and source.files and source.files.format == "csv":
            problem = csvcheck.body_problem(spark, source.name, source.files)
            if problem and not inquiry.findings:
                raise UsageError(problem)
            if problem:
                inquiry.note(f"Mind that {problem}")
        elif isinstance(source, TableSource) and "_corrupt_record" in source.frame.columns:
            hint = csvcheck.advice(source.name, mode="FAILFAST")
            inquiry.note(
                f"Malformed records of {source.name} are read as nulls: to find them, {hint}"
            )


@contextmanager
def _sql_state_restored(spark: SparkSession) -> Iterator[None]:
    # Rows are numbered by partition, and the partitions must not change with the executors.
    splits = "spark.sql.files.minPartitionNum"
    pinned = spark.conf.get(splits, None) or str(spark.sparkContext.defaultParallelism)
    with (
        settings.restored(spark),
        settings.using(spark, {splits: pinned}),
        catalyst.views_restored(spark),
    ):
        yield


@contextmanager
def _errors_unlogged() -> Iterator[None]:
    """PySpark logs every error of a query that it raises, and probes are meant to raise many."""
    loggers = [
        PySparkLogger.getLogger(f"{kind}QueryContextLogger") for kind in ("SQL", "DataFrame")
    ]
    were_disabled = [logger.disabled for logger in loggers]
    for logger in loggers:
        logger.disabled = True
    try:
        yield
    finally:
        for logger, was_disabled in zip(loggers, were_disabled, strict=True):
            logger.disabled = was_disabled
