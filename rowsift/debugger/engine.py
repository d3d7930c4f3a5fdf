"""Run the user's own function on Spark. Only these runs can confirm a cause."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from copy import copy
from typing import Any

from pyspark import RDD
from pyspark.sql import DataFrame, SparkSession

from rowsift.core.errors import UsageError
from rowsift.core.failures import MAX_FAILURES, UNKEYED, Identity, Outcome, Sighting
from rowsift.core.report import OracleText
from rowsift.core.subset import Subset
from rowsift.core.tracebacks import crashed
from rowsift.debugger.ready import Ready
from rowsift.inputs.source import SMALL, Source
from rowsift.rdd import oracle as outputs
from rowsift.rdd.oracle import Oracle, Test, as_function
from rowsift.spark import jvm, settings
from rowsift.spark.crashes import crash_of
from rowsift.spark.ledger import Ledger
from rowsift.sql.oracle import FrameOracle


class SparkEngine:
    def __init__(
        self,
        spark: SparkSession,
        job: Callable[..., Any],
        sources: Sequence[Source],
        key: Test | str | None,
        ledger: Ledger,
    ) -> None:
        self.spark, self.job, self.sources = spark, job, sources
        self._key, self._ledger = key, ledger
        self._faulty: Test | str | None = None
        self.oracle_text = OracleText()
        self.frame_oracle: FrameOracle | None = None
        """Set by the first run, if the job gives a DataFrame."""

    def on(self, sources: Sequence[Source]) -> "SparkEngine":
        """The same job and oracle on other inputs."""
        engine = copy(self)
        engine.sources = sources
        return engine

    def judge_by(self, faulty: Test | Ready | str | None) -> None:
        if not isinstance(faulty, Ready):
            self._faulty = faulty
            self.oracle_text = OracleText(faulty if isinstance(faulty, str) else None)
            return
        job = self.job
        try:
            with self._result(None) as result:
                frozen = faulty.freeze(result)
        except Exception as error:
            crash = self.crash(error)
            if not self.first_run(None):
                raise UsageError(f"the oracle raised {crash.summary.splitlines()[0]}") from error
            return  # The job itself crashes, which needs no oracle.
        self.oracle_text = frozen.text
        self._faulty, self.job = frozen.faulty, lambda **inputs: frozen.then(job(**inputs))

    def oracle(self) -> Oracle:
        return Oracle(
            None if self._faulty is None else as_function(self._faulty, "faulty"),
            None if self._key is None else as_function(self._key, "key"),
        )

    def is_wrong_by_key(self, failure: Sighting) -> bool:
        """Whether the oracle rejects the output for its key, whatever else it holds."""
        if failure.is_crash or failure.identity == UNKEYED:
            return False
        if self.frame_oracle is None:
            return self.oracle().rejects_key(failure.key)
        tested = set(self.frame_oracle.tested_positions())
        return bool(tested) and tested <= set(self.frame_oracle.key or ())

    def call(self, subset: Subset | None) -> Any:
        """The job's result on some records, or with None on its inputs as they are."""
        return self.job(
            **{
                source.name: source.whole()
                if subset is None
                else source.select(subset.of_origin(source.origin))
                for source in self.sources
            }
        )

    def first_run(self, subset: Subset | None) -> list[Sighting]:
        try:
            with self._result(subset) as result:
                if isinstance(result, DataFrame):
                    self.frame_oracle = FrameOracle(result, self._faulty, self._key, self._ledger)
                    return self.frame_oracle.sightings(result)
                oracle = self.oracle()
                if not isinstance(result, RDD):
                    return list(outputs.checked(oracle.sightings(_listed(result), MAX_FAILURES)))
                limit = MAX_FAILURES // max(result.getNumPartitions(), 1) + 1
                found = result.mapPartitions(lambda part: oracle.sightings(part, limit)).collect()
                return list(outputs.checked(found))
        except Exception as error:
            return [self.crash(error)]

    def outcome(self, subset: Subset, known: frozenset[Identity], survey: bool) -> Outcome:
        try:
            with self._result(subset) as result:
                if isinstance(result, DataFrame):
                    if self.frame_oracle is None:  # The first run crashed before it had a result.
                        self.frame_oracle = FrameOracle(result, None, None, self._ledger)
                    return self.frame_oracle.outcome(result, known)
                oracle = self.oracle()
                if not isinstance(result, RDD):
                    return oracle.outcome(_listed(result), known, survey)
                parts = result.mapPartitions(lambda part: [oracle.outcome(part, known, survey)])
                return outputs.merged(parts.collect())
        except Exception as error:
            return crashed(self.crash(error), known)

    def crash(self, error: Exception) -> Sighting:
        """The job's crash. An error that is no fault of the job is raised again."""
        self._ledger.check()
        if isinstance(error, UsageError) or jvm.is_stopped(self.spark.sparkContext):
            raise error
        return crash_of(error)

    @contextmanager
    def _result(self, subset: Subset | None) -> Iterator[Any]:
        for source in self.sources if subset is not None else ():
            # Before `releasing`, which would take what an input keeps for the job's own cache.
            source.prepare(subset.of_origin(source.origin) if subset else Subset())
        is_tiny = self.frame_oracle is not None and subset is not None and len(subset) <= SMALL
        with (
            jvm.releasing(self.spark.sparkContext) as to_release,
            settings.using(self.spark, settings.TINY_QUERIES if is_tiny else {}),
        ):
            result = self.call(subset)
            if isinstance(result, RDD):
                to_release.append(result)
            yield result


def _listed(result: Any) -> list[Any]:
    """The outputs of a job that ends in an action."""
    if isinstance(result, dict):
        return list(result.items())
    return result if isinstance(result, list) else [result]
