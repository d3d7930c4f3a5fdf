"""Run the user's own function on Spark. Only these runs can confirm a cause."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from copy import copy
from typing import Any

from pyspark import RDD
from pyspark.sql import SparkSession

from rowsift.core.builtin_oracles import BuiltinOracle
from rowsift.core.errors import UsageError
from rowsift.core.failures import Identity, ObservedCrash, ObservedFailure, Outcome
from rowsift.core.meter import Meter
from rowsift.core.oracle import Oracle, Test
from rowsift.core.report import OracleText
from rowsift.core.subset import Subset
from rowsift.debugger.oracles import freeze, oracle_for
from rowsift.dryrun.guard import guarded
from rowsift.inputs.source import SMALL, Source
from rowsift.spark import jvm, settings
from rowsift.spark.crashes import crash_of


class JobRunner:
    """The `Runner` of `core.backend`, on a session with a Spark context."""

    def __init__(
        self, spark: SparkSession, job: Callable[..., Any], key: Test | str | None, meter: Meter
    ) -> None:
        self.spark, self.key, self.meter = spark, key, meter
        self.job = guarded(job)
        self.sources: list[Source] = []
        self.faulty: Test | str | None = None
        self.oracle: Oracle | None = None
        self.oracle_text = OracleText()
        self.counted: Subset | None = None
        """All records, once something has needed them. For a table, that takes a scan."""

    def on(self, sources: list[Source]) -> "JobRunner":
        """The same job and oracle on other inputs."""
        runner = copy(self)
        runner.sources, runner.counted = sources, None
        return runner

    def judge_by(self, faulty: Test | BuiltinOracle | str | None) -> None:
        """Set the test of outputs. A built-in oracle takes a run to find its thresholds."""
        if not isinstance(faulty, BuiltinOracle):
            self.faulty = faulty
            self.oracle_text = OracleText(faulty if isinstance(faulty, str) else None)
            return
        job = self.job
        try:
            with self._result(None) as result:
                frozen = freeze(faulty, result)
        except Exception as error:
            crash = self.crash(error)
            if not self.first_run(Subset()):
                raise UsageError(f"the oracle raised {crash.summary.splitlines()[0]}") from error
            return  # The job itself crashes, which needs no oracle.
        self.oracle_text = frozen.text
        self.faulty, self.job = frozen.faulty, lambda **inputs: frozen.then(job(**inputs))

    def everything(self) -> Subset:
        if self.counted is None:
            self.counted = sum((source.everything() for source in self.sources), Subset())
        return self.counted

    def call(self, subset: Subset | None) -> Any:
        return self.job(
            **{
                source.name: source.whole()
                if subset is None
                else source.select(subset.of_origin(source.origin))
                for source in self.sources
            }
        )

    def first_run(self, excluded: Subset) -> list[ObservedFailure]:
        subset = self.everything() - excluded if excluded else None
        try:
            with self._result(subset) as result:
                self.oracle = oracle_for(result, self.faulty, self.key, self.meter)
                return self.oracle.failures(result)
        except Exception as error:
            return [self.crash(error)]

    def probe(self, subset: Subset, known: frozenset[Identity], survey: bool) -> Outcome:
        try:
            with self._result(subset) as result:
                oracle = self.oracle
                if oracle is None or not oracle.accepts(result):
                    # The first run gave no such result, so only a crash can be the same failure.
                    oracle = oracle_for(result, None, None, self.meter)
                    self.oracle = self.oracle or oracle
                return oracle.outcome(result, known, survey)
        except Exception as error:
            return self.crash(error).as_outcome(known)

    def crash(self, error: Exception) -> ObservedCrash:
        self.meter.check()
        if isinstance(error, UsageError) or jvm.is_stopped(self.spark.sparkContext):
            raise error
        return crash_of(error)

    @contextmanager
    def _result(self, subset: Subset | None) -> Iterator[Any]:
        """Call the job. What it caches and shuffles is released on exit."""
        tuning: Mapping[str, str] = {}
        if subset is not None:
            for source in self.sources:
                # Before `releasing`, which would take what an input keeps for the job's own cache.
                source.prepare(subset.of_origin(source.origin))
            if self.oracle is not None and len(subset) <= SMALL:
                tuning = self.oracle.small_probe_settings()
        with (
            jvm.releasing(self.spark.sparkContext) as to_release,
            settings.using(self.spark, tuning),
        ):
            result = self.call(subset)
            if isinstance(result, RDD):
                to_release.append(result)
            yield result
