"""One call of the debugger: open the inputs, search, report, and leave no trace behind."""

from collections.abc import Callable, Mapping
from contextlib import ExitStack, suppress
from dataclasses import replace

from pyspark.sql import DataFrame, SparkSession

from rowsift.core.builtin_oracles import BuiltinOracle
from rowsift.core.errors import OutOfTime, UsageError
from rowsift.core.expectation import Expectation
from rowsift.core.meter import Progress
from rowsift.core.options import Options
from rowsift.core.oracle import Test
from rowsift.core.patience import Patience
from rowsift.core.report import Report
from rowsift.debugger.absence import MissingRow
from rowsift.debugger.backends import choose_backend
from rowsift.debugger.check_search import CheckSearch, as_failed_check
from rowsift.debugger.checks import FailedCheck
from rowsift.debugger.hangs import solve_patiently
from rowsift.debugger.methods import Method
from rowsift.debugger.problem import Problem
from rowsift.debugger.reporting import Reporter
from rowsift.debugger.results import Results
from rowsift.debugger.runner import JobRunner
from rowsift.debugger.seen import Seen
from rowsift.debugger.watchdog import Watchdog
from rowsift.debugger.whole_files import blaming_files
from rowsift.dryrun.run import DryRun
from rowsift.dryrun.stopping import Stopped
from rowsift.dryrun.streams import as_batch
from rowsift.inputs.misreading import misreadings
from rowsift.inputs.opening import JobLike, as_function, opened
from rowsift.inputs.spec import Input
from rowsift.inputs.table import TableSource
from rowsift.inputs.unreadable import UnreadableFiles
from rowsift.spark import jvm
from rowsift.spark.errors import SPARK_ERRORS
from rowsift.spark.logs import query_errors_unlogged
from rowsift.spark.metering import meter_for

_MOST_ROUNDS = 100
# The seconds for the report and for the clean-up. After Ctrl-C, another one cuts them short.
_AFTER_TIME_OUT, _AFTER_CTRL_C = (2.0, 0.7), (20.0, 5.0)
_UNPLACED = "The time ran out before the records' files and lines were looked up."


class Debugging:
    """Holds all that is found, so that another thread can report it if this one is stopped."""

    def __init__(
        self,
        spark: SparkSession,
        dry: DryRun,
        name: str,
        method: Method,
        options: Options,
        timeout: float | None,
        seen: Seen | None = None,
    ) -> None:
        """`seen` is given for a job that was made from a script."""
        self._spark, self._dry, self._method = spark, dry, method
        self._options, self._timeout, self._seen = options, timeout, seen
        self._reporter, self._cleanup = Reporter(name), ExitStack()
        self._draft: Report | None = None
        self._check: FailedCheck | None = None
        """Set while the rounds are about the rows that a check of the job's objects to."""
        self._unreadable: UnreadableFiles | None = None

    def report_on(
        self,
        job: JobLike,
        inputs: Mapping[str, Input] | None,
        faulty: Test | BuiltinOracle | str | None,
        key: Test | str | None,
        until_clean: bool,
        with_steps: bool,
        progress: Callable[[Progress], None] | None,
    ) -> Report:
        self._dry.if_stopped(self._report_after_stop)
        self._dry.stop_after(self._timeout)
        try:
            try:
                problem = self._problem(job, inputs, key, progress)
                problem.meter.enter("first run")
                if isinstance(faulty, Expectation):
                    missing, faulty = MissingRow(problem, faulty, self._seen is not None), None
                    if missing.explain():
                        self._draft = missing.report(self._reporter.outline())
                        self._cleanup.close()
                        return self._report()
                problem.runner.judge_by(faulty)
                self._search(until_clean)
            except UnreadableFiles as error:
                self._unreadable = error
            self._write_drafts(with_steps)
        except BaseException as error:
            # After a stop the inputs stay open, for the report.
            if not isinstance(error, Stopped | KeyboardInterrupt | OutOfTime):
                self._cleanup.close()
            raise
        self._cleanup.close()
        return self._report()

    def _problem(
        self,
        job: JobLike,
        inputs: Mapping[str, Input] | None,
        key: Test | str | None,
        progress: Callable[[Progress], None] | None,
    ) -> Problem:
        spark, dry, options = self._spark, self._dry, self._options
        enter = self._cleanup.enter_context
        if isinstance(job, DataFrame) and job.isStreaming:
            job = as_batch(job, dry.note)
        function, given = as_function(spark, job, inputs)
        patience = Patience(options.hang_after, self._timeout)
        watchdog = Watchdog(spark.sparkContext, dry, patience)
        meter = meter_for(spark.sparkContext, self._timeout, progress and dry.outside(progress))
        meter.patience = patience
        to_release = enter(jvm.releasing(spark.sparkContext))
        enter(query_errors_unlogged())
        enter(watchdog.watching())
        runner, results = JobRunner(spark, dry, function, key, meter, watchdog), Results()
        if self._seen:
            runner.seen, runner.finds_inputs = self._seen, False
        backend = choose_backend(given, runner, options, results.note, to_release)
        if self._method.samples and not backend.can_sample:
            name = self._reporter.method
            raise UsageError(f"the method {name} samples only jobs whose inputs are RDDs")
        enter(backend.isolated())
        self._reporter.rounds.append(problem := Problem(options, runner, backend, results))
        meter.enter("open inputs")
        runner.sources = enter(opened(spark, given, meter, options.uses("direct_reads")))
        return problem

    def _search(self, until_clean: bool) -> None:
        self._solve_first(self._reporter.rounds[0])
        first = self._reporter.rounds[0]
        if not first.sources:
            raise UsageError("the query reads no table, and was given none")
        self._reporter.is_stopped = not self._add_rounds(until_clean)
        sources = [] if self._seen else first.sources  # A script reads its files as it sees fit.
        for warning in misreadings(self._spark, sources, bool(first.results.explanations)):
            first.results.note(warning)

    def _solve_first(self, problem: Problem) -> None:
        has_tables = all(isinstance(source, TableSource) for source in problem.sources)
        problem.runner.raises_checks = has_tables and self._method.blames
        try:
            solve_patiently(problem, self._method)
            return
        except FailedCheck as check:
            self._check = check
        finally:
            problem.runner.raises_checks = False
        with suppress(UsageError, *SPARK_ERRORS):  # The query is ours, and only a guess.
            if search := CheckSearch.of(problem, self._check):
                of_rows = self._reporter.rounds[0] = search.problem_of_rows()
                solve_patiently(of_rows, self._method)
                if search.accepts(of_rows):
                    return
        self._reporter.rounds[0], self._check, problem.meter.first = problem, None, None
        problem.meter.first_run_resumed()
        solve_patiently(problem, self._method)

    def _add_rounds(self, until_clean: bool) -> bool:
        """Go on without stranded rows, and if asked without culprits. False after too many."""
        rounds = self._reporter.rounds
        while (last := rounds[-1]).results.calls_for_a_round(until_clean):
            if len(rounds) > _MOST_ROUNDS:
                note = f"The job still fails without the culprits of {_MOST_ROUNDS} rounds."
                last.results.note(note)
                return False
            if self._timeout is not None:
                self._reporter.place_confirmed()  # There may be no time for it later.
            rounds.append(last.without_culprits())
            last.meter.enter("run without culprits")
            last.meter.patience.begin_run()
            solve_patiently(rounds[-1], self._method)
        return True

    def _write_drafts(self, with_steps: bool) -> None:
        self._reporter.rounds[0].meter.enter("report")
        for draft in self._reporter.drafts(with_steps):
            self._draft = draft

    def _report_after_stop(self, reason: BaseException) -> Report:
        is_late = isinstance(reason, OutOfTime)
        to_report, to_clean_up = _AFTER_TIME_OUT if is_late else _AFTER_CTRL_C
        if self._draft is None and self._reporter.rounds:
            with suppress(KeyboardInterrupt, OutOfTime, *SPARK_ERRORS):
                self._dry.confined(lambda: self._write_drafts(with_steps=False), to_report)
        report = self._report()
        with suppress(KeyboardInterrupt, OutOfTime, *SPARK_ERRORS):
            self._dry.confined(self._cleanup.close, to_clean_up)
        return report

    def _report(self) -> Report:
        report = self._draft or self._reporter.outline()
        sources = self._reporter.rounds[0].sources if self._reporter.rounds else []
        notes = [*(n for source in sources for n in source.notes), *report.notes, *self._dry.notes]
        if any(cause.size and not cause.records for cause in report.causes):
            notes.append(_UNPLACED)
        report = replace(report, notes=notes)
        report = as_failed_check(report, self._check) if self._check else report
        return blaming_files(report, self._unreadable) if self._unreadable else report
