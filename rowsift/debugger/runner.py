"""Run the user's own function on Spark."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from copy import copy
from functools import partial
from typing import Any, NamedTuple

from pyspark.errors import AnalysisException
from pyspark.sql import DataFrame, SparkSession

from rowsift.core.backend import Traceable
from rowsift.core.builtin_oracles import BuiltinOracle
from rowsift.core.errors import OracleDoesNotApply, UsageError
from rowsift.core.expectation import Expectation
from rowsift.core.failures import Identity, ObservedCrash, ObservedFailure, ObservedHang, Outcome
from rowsift.core.meter import Meter
from rowsift.core.oracle import Oracle, Test
from rowsift.core.report import OracleText
from rowsift.core.subset import Subset
from rowsift.debugger.checkpoints import Checkpoints
from rowsift.debugger.checks import Action, Actions, FailedCheck, Lie, guesses_at
from rowsift.debugger.failed_actions import action_behind
from rowsift.debugger.oracles import freeze, oracle_for
from rowsift.debugger.outputs import OutputName, label, outputs_of
from rowsift.debugger.pivots import PivotValues
from rowsift.debugger.seen import NotRepeated, Seen
from rowsift.debugger.watchdog import Hung, Watchdog
from rowsift.dryrun.own_reads import intercepted
from rowsift.dryrun.readback import Output
from rowsift.dryrun.run import DryRun, Run
from rowsift.inputs.own_tables import OwnTables, own_tables, reading
from rowsift.inputs.source import SMALL, Source
from rowsift.inputs.table import TableSource
from rowsift.inputs.unreadable import UnreadableFiles
from rowsift.spark import jvm, settings
from rowsift.spark.classic import RDD
from rowsift.spark.crashes import crash_of, is_from_jvm, read_failure
from rowsift.spark.errors import SPARK_ERRORS

_FEW_FOR_ONE_TASK = 100_000


class AllBut(NamedTuple):
    """Names nearly all records, which then need not be counted."""

    gone: Subset


_ALL = AllBut(Subset())


def _rows_of(source: Source, chosen: Subset | AllBut) -> Any:
    if isinstance(chosen, Subset):
        return source.select(chosen.of_origin(source.origin))
    gone = chosen.gone.of_origin(source.origin)
    return source.without(gone) if gone else source.whole()


def _with_crashed_action(run: Run, error: Exception) -> Run:
    """The frame of an action that crashes, such as a model's `fit`, is traced as a write's is."""
    with suppress(*SPARK_ERRORS):
        if (action := action_behind(error)) and isinstance(rows := action.rows(), DataFrame):
            outputs = [*run.outputs, Output(action.name, 0, rows)]
            return run._replace(outputs=outputs, crashed_in_write=True)
    return run


class JobRunner:
    """The `Runner` of `core.backend`, on a session with a Spark context."""

    def __init__(
        self,
        spark: SparkSession,
        dry: DryRun,
        function: Callable[..., Any],
        key: Test | str | None,
        meter: Meter,
        watchdog: Watchdog,
    ) -> None:
        self.spark, self.key, self.meter = spark, key, meter
        self._dry, self._function, self._watchdog = dry, function, watchdog
        self.sources: list[Source] = []
        self.own_tables: OwnTables = {}
        self.faulty: Test | str | None = None
        self.oracle: Oracle | None = None
        self.oracle_text = OracleText()
        self.seeks_extreme = False
        """Whether the oracle's threshold is the failing value itself."""
        self.seen = Seen()
        """What the first run must show."""
        self.finds_inputs = True
        """Whether the tables that the job reads itself become inputs."""
        self.raises_checks = False
        """Whether the first run raises `FailedCheck` where its crash may be one."""
        self.counted: Subset | None = None
        """All records, once something has needed them. For a table, that takes a scan."""
        self._before_test: Callable[[Any], Any] = lambda result: result
        self._failing: OutputName | None = None
        self._whole_run: tuple[Run, Checkpoints] | None = None
        self._pivots = PivotValues()
        self._hung: dict[tuple[bytes | None, float], ObservedHang] = {}
        self._reads: list[DataFrame] = []
        self._checkpoints = Checkpoints()
        self._actions = Actions()
        """All three of the latest run."""

    def on(self, sources: list[Source]) -> "JobRunner":
        """The same job and oracle on other inputs."""
        runner = copy(self)
        runner.sources, runner.counted, runner._whole_run = sources, None, None
        runner._hung, runner.seen = {}, Seen()
        return runner

    def of_job(self, function: Callable[..., Any], faulty: str) -> "JobRunner":
        """Another job on the same inputs. The report keeps this one's oracle."""
        runner = self.on(self.sources)
        runner._function, runner.faulty, runner.key = function, faulty, None
        runner._before_test, runner.seeks_extreme = lambda result: result, False
        return runner

    def runs(self, function: Callable[..., Any]) -> bool:
        return self._function == function

    def job(self, /, **inputs: Any) -> Any:
        return self._before_test(self._dry.result(self._function, **inputs))

    def judge_by(self, faulty: Test | BuiltinOracle | str | None) -> None:
        """Set the test of outputs. A built-in oracle takes a run to find its thresholds."""
        if not isinstance(faulty, BuiltinOracle):
            self.faulty = faulty
            self.oracle_text = OracleText(faulty if isinstance(faulty, str) else None)
            return
        self.seeks_extreme = faulty.kind in ("minimum", "maximum")
        errors: list[Exception] = []
        with self._running(_ALL, tries_writes=False) as run:
            for output in [] if run.crash else outputs_of(run):
                try:
                    self.faulty, self.oracle_text, self._before_test = freeze(faulty, output.data)
                    return
                except Exception as error:
                    self.meter.check()
                    errors.append(error)
        # If the job itself crashes, it needs no oracle.
        if not self.first_run(Subset()) and errors:
            summary = self.crash(errors[0]).summary.splitlines()[0]
            raise UsageError(f"the oracle raised {summary}") from errors[0]

    def everything(self) -> Subset:
        if self.counted is None:
            self.counted = sum((source.everything() for source in self.sources), Subset())
        return self.counted

    def first_run(self, excluded: Subset) -> list[ObservedFailure]:
        is_small = excluded and 0 < len(self.counted or ()) <= _FEW_FOR_ONE_TASK
        tuning = self.oracle.small_probe_settings() if self.oracle and is_small else {}
        self.oracle = self._failing = self._whole_run = None
        try:
            with (
                settings.using(self.spark, tuning),
                self._running(AllBut(excluded), tries_writes=True, keep=not excluded) as run,
            ):
                for source in () if excluded else self.sources:
                    source.used_by(self._computed_in(run), is_all=not run.own_actions)
                # What a job has stored is released. A frame's checkpoints can be traced through.
                is_traced = isinstance(run.returned, DataFrame) and self._checkpoints.are_few
                if not excluded and (run.outputs or is_traced or not run.own_actions):
                    self._whole_run = run, self._checkpoints
                try:
                    if run.crash is None:
                        return self._failures(run)
                    if run.crashed_in_write:
                        self._test_only(run.outputs[-1], run, None)
                    if self.raises_checks and not is_from_jvm(run.crash):
                        self._raise_if_check(run.crash, run)
                    raise run.crash
                finally:
                    self._adopt_own_tables(run)
        except (FailedCheck, NotRepeated):
            raise
        except Exception as error:
            return [self.crash(error)]

    def _computed_in(self, run: Run) -> list[Any]:
        """The latest run's results, and the frames that it stored or fetched on the way."""
        returned = [] if run.returned is None else [run.returned]
        fetched = (action.frame for action in self._actions)
        return [*returned, *(o.data for o in run.outputs), *self._checkpoints.sources, *fetched]

    def _raise_if_check(self, error: Exception, run: Run) -> None:
        guesses = []
        with suppress(*SPARK_ERRORS):
            for guess in guesses_at(error, self._actions):
                rows, is_complete = run.traced(self._checkpoints.undone(guess.rows))
                guesses += [guess._replace(rows=rows)] * is_complete
        if guesses and not self.own_tables:
            self.seen.among([crash := self.crash(error)])
            raise FailedCheck(crash, guesses, len(self._actions))

    def ending(self, without: Subset, lie: Lie | None = None) -> tuple[ObservedCrash | None, int]:
        """The crash of a run on nearly all records, and how many actions it got through."""
        with self._running(AllBut(without), tries_writes=True, lie=lie) as run:
            return self.crash(run.crash) if run.crash else None, len(self._actions)

    def probe(self, subset: Subset, known: frozenset[Identity], survey: bool) -> Outcome:
        patience = self.meter.patience
        patience.check()
        # A hang is dear to repeat. It is tried again only with more patience.
        attempt = (subset.fingerprint() if self._watchdog.hangs else None, patience.limit)
        if attempt[0] is not None and (hang := self._hung.get(attempt)):
            return hang.as_outcome(known)
        seeks_crash = not known or any(identity[0] == "crash" for identity in known)
        try:
            with self._running(subset, tries_writes=seeks_crash) as run:
                if run.crash:
                    raise run.crash
                output = self._tested(run)
                if output is None or (seeks_crash and known and output.data is not run.returned):
                    return Outcome()  # A write has been tried, and did not crash.
                result, oracle = self._before_test(output.data), self.oracle
                if oracle is None or not oracle.accepts(result):
                    # The first run gave no such result, so only a crash can be the same failure.
                    oracle = oracle_for(result, None, None, self.meter)
                    self.oracle = self.oracle or oracle
                return oracle.outcome(result, known, survey)
        except AnalysisException as error:
            # The full run has shown the job to be valid. These records do not make its columns.
            self._dry.check(error)
            return Outcome()
        except Exception as error:
            if isinstance(crash := self.crash(error), ObservedHang):
                self._hung[attempt] = crash
            return crash.as_outcome(known)

    def traceable(self, subset: Subset | None) -> Traceable:
        run, checkpoints = self._to_trace(subset)
        if (output := self._tested(run)) is None:
            return Traceable(None, is_whole_job=False)
        result, is_whole_job = output.data, not run.own_actions
        if isinstance(result, DataFrame):
            result, is_complete = run.traced(unstored := checkpoints.undone(result))
            is_whole_job = is_complete and result is unstored and checkpoints.are_all_of(run)
        return Traceable(result if run.crash else self._before_test(result), is_whole_job)

    def traceable_outputs(self) -> list[tuple[Output, Callable[[], Any]]]:
        """Those of a full run, each with the way to its plan from the job's own inputs."""
        run, checkpoints = self._to_trace(None)

        def traced(frame: Any) -> DataFrame:
            return run.traced(checkpoints.undone(frame))[0]

        return [(output, partial(traced, output.data)) for output in outputs_of(run)]

    def _to_trace(self, subset: Subset | None) -> tuple[Run, Checkpoints]:
        if subset is None and self._whole_run:
            return self._whole_run
        run = self._run(_ALL if subset is None else subset, tries_writes=False, keep=subset is None)
        return run, self._checkpoints

    def fetched(self) -> list[Action]:
        """The actions of the latest full run, each with its plan from the job's own inputs."""
        frames = (self._checkpoints.undone(action.frame) for action in self._actions)
        return [
            action._replace(frame=self._whole_run[0].traced(frame)[0] if self._whole_run else frame)
            for action, frame in zip(self._actions, frames, strict=True)
        ]

    def crash(self, error: Exception) -> ObservedCrash:
        self.meter.check()
        self._dry.check(error)
        if isinstance(error, UsageError) or jvm.is_stopped(self.spark.sparkContext):
            raise error
        # Later runs may read columns, and so meet faults, that the job does not.
        if self.meter.phase == "first run" and (failure := read_failure(error)):
            for source in self.sources:
                if reasons := source.unreadable(failure):
                    raise UnreadableFiles(source.name, reasons) from error
        # After the files: Spark also calls a worker dead if it fails to read the worker's input.
        if death := self._watchdog.death_behind(error):
            if isinstance(death, ObservedHang) and self.meter.is_in_full_run:
                self.meter.patience.begin_search()
            elif not self.meter.is_in_full_run:
                self.meter.patience.check()
            return death
        return crash_of(error)

    def _failures(self, run: Run) -> list[ObservedFailure]:
        """Those of the first output that has any. The oracle sees each output that it fits."""
        outputs, misfits = outputs_of(run), list[tuple[Output, UsageError]]()
        distinct = {id(output.data): output for output in outputs[::-1]}
        outputs = [output for output in outputs if distinct[id(output.data)] is output]
        for output in outputs:
            is_returned = output.data is run.returned
            try:
                oracle, result = self._test_only(output, run, self.faulty)
                if self.faulty is None and not is_returned:
                    continue  # Its write has computed it.
                if failures := oracle.failures(result):
                    # A script's diagnosis has named its output already.
                    is_open = len(outputs) > 1 and self.finds_inputs
                    if is_open and not isinstance(self.faulty, Expectation):
                        self._dry.note(f"The wrong outputs are in {label(output)}.")
                    return failures
            except UsageError as error:
                misfits.append((output, error))
                if is_returned and run.outputs:  # It may still crash.
                    self._test_only(output, run, None)[0].failures(output.data)
        for output, misfit in misfits:
            is_elsewhere = isinstance(misfit, OracleDoesNotApply)
            if len(misfits) == len(outputs) or (output is outputs[0] and not is_elsewhere):
                raise misfit
            if not is_elsewhere:
                self._dry.note(f"On {label(output)}, {misfit}")
        return []

    def _adopt_own_tables(self, run: Run) -> None:
        """Those behind the failing output, or with actions midway, all that the job has read."""
        has_tables = all(isinstance(source, TableSource) for source in self.sources)
        if self.own_tables or not has_tables or not self.finds_inputs:
            return
        output = self._tested(run)
        data = [output.data] if output else []
        data += [*self._reads, *(each.data for each in run.outputs)] if run.own_actions else []
        data += self._checkpoints.sources
        frames = [each for each in data if isinstance(each, DataFrame)]
        frames += [run.traced(frame)[0] for frame in frames[:1] if run.outputs]
        if found := own_tables(frames, self.sources, self._dry.scratch, self.meter):
            for table in found:
                table.used_by([*frames, *self._computed_in(run)], is_all=not run.own_actions)
            self.sources, self.own_tables = [*self.sources, *found], found
            self.counted = self._whole_run = None

    def _test_only(self, output: Output, run: Run, faulty: Test | str | None) -> tuple[Oracle, Any]:
        """Make this the output that probes test. Gives its oracle, and what that is to test."""
        self._failing, result = OutputName.of(output, outputs_of(run)), output.data
        if faulty is not None:
            try:
                result = self._before_test(result)
            except (*SPARK_ERRORS, AttributeError) as error:
                raise OracleDoesNotApply(f"the oracle raised {error}") from None
        key = self.key if faulty is not None else None
        self.oracle = oracle_for(result, faulty, key, self.meter)
        return self.oracle, result

    def _tested(self, run: Run) -> Output | None:
        outputs = outputs_of(run)
        return self._failing.among(outputs) if self._failing else next(iter(outputs), None)

    def _run(
        self, chosen: Subset | AllBut, tries_writes: bool, keep: bool, lie: Lie | None = None
    ) -> Run:
        """Unless `tries_writes`, a write takes place only if the job looks at stored data again."""
        rows = {source: _rows_of(source, chosen) for source in self.sources}
        given = {source.name: own for source, own in rows.items() if source not in self.own_tables}
        earlier_hangs = len(self._watchdog.hangs)
        self._reads, self._checkpoints, self._actions = [], Checkpoints(), Actions()

        def on_read(_: object, frame: DataFrame) -> DataFrame:
            self._reads.append(frame)
            own: DataFrame = reading(frame, self.own_tables, rows)
            return own

        with (
            self._pivots.pinned(is_full_run=isinstance(chosen, AllBut) and not chosen.gone),
            intercepted(on_read),
            self._checkpoints.noted(self._dry),
            self._actions.noted(self._dry, lie),
        ):
            run = self._dry.run(self._function, given, keep, defers_writes=not tries_writes)
        # The job may have caught the error of a stage that we cancelled.
        for stage in list(self._watchdog.hangs)[earlier_hangs:][:1]:
            run = run._replace(crash=Hung(stage))
        if keep and run.crash and not run.crashed_in_write:
            run = _with_crashed_action(run, run.crash)
        outputs = [o._replace(data=reading(o.data, self.own_tables, rows)) for o in run.outputs]
        return run._replace(returned=reading(run.returned, self.own_tables, rows), outputs=outputs)

    @contextmanager
    def _running(
        self,
        chosen: Subset | AllBut,
        tries_writes: bool,
        keep: bool = False,
        lie: Lie | None = None,
    ) -> Iterator[Run]:
        """Call the job. What it caches and shuffles is released on exit."""
        tuning: Mapping[str, str] = {}
        if isinstance(chosen, Subset):
            for source in self.sources:
                # Before `releasing`, which would take what an input keeps for the job's own cache.
                source.prepare(chosen.of_origin(source.origin))
            if self.oracle is not None and len(chosen) <= SMALL:
                tuning = self.oracle.small_probe_settings()
        with (
            jvm.releasing(self.spark.sparkContext) as to_release,
            settings.using(self.spark, tuning),
        ):
            run = self._run(chosen, tries_writes, keep, lie)
            given = [run.returned, *(output.data for output in run.outputs)]
            to_release += [data for data in given if isinstance(data, RDD)]
            yield run
