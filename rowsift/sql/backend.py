"""The backend for jobs that read tables. After a plain first run, it rewrites the query's plan."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import cached_property

from pyspark.sql import DataFrame, SparkSession

from rowsift.core.backend import Backend, Granularity, OperatorOutputs
from rowsift.core.candidates import CandidateSet
from rowsift.core.failures import ObservedFailure
from rowsift.core.subset import Subset
from rowsift.inputs.table import TableSource
from rowsift.spark import settings
from rowsift.spark.catalyst import Node
from rowsift.spark.errors import SPARK_ERRORS
from rowsift.sql.batching import Batched
from rowsift.sql.oracle import FrameOracle
from rowsift.sql.query import Query
from rowsift.sql.reach import likeliest_rows
from rowsift.sql.steps import query_steps
from rowsift.sql.tracer import QueryTracer


@dataclass
class SqlBackend(Backend):
    spark: SparkSession
    _excluded: Subset = field(default_factory=Subset, init=False)

    def run(self, excluded: Subset, lineage: Granularity | None) -> list[ObservedFailure]:
        self._excluded = excluded
        vars(self).pop("_query", None)  # It holds the last run's oracle and excluded records.
        return self.runner.first_run(excluded)

    def trace(self, failure: ObservedFailure) -> Iterator[CandidateSet]:
        if self._query is not None:
            yield from QueryTracer(self._query, self.runner).candidate_sets(failure)

    def steps(self, cause: Subset) -> Iterator[OperatorOutputs]:
        result = self.runner.traceable(cause).result
        if isinstance(result, DataFrame):
            yield from query_steps(result)

    @contextmanager
    def isolated(self) -> Iterator[None]:
        # Rows are numbered by partition, and the partitions must not change with the executors.
        spark, splits = self.spark, "spark.sql.files.minPartitionNum"
        pinned = spark.conf.get(splits, None) or str(spark.sparkContext.defaultParallelism)
        with settings.using(spark, {splits: pinned}):
            yield

    def likeliest_of(self, records: Subset) -> Subset:
        if self._query is not None:
            with self._query.or_black_box():
                return likeliest_rows(self._query, records)
        return records

    def batched_probes(self, failures: Sequence[ObservedFailure]) -> Batched | None:
        # One probe that crashes would end the whole batch.
        if self._query is None or failures[0].is_crash:
            return None
        return Batched.of(self._query, self.runner)

    def may_be_random(self) -> bool:
        return self._query is None or self._query.root.may_be_random()

    @cached_property
    def _query(self) -> Query | None:
        """The job's analysed plan. None if it is a black box."""
        sources, oracle = self.runner.sources, self.runner.oracle
        tables = {source.origin: source for source in sources if isinstance(source, TableSource)}
        is_plain = len(tables) == len(sources) and not any(
            t.shows_metadata for t in tables.values()
        )
        if isinstance(oracle, FrameOracle) and is_plain:
            with suppress(*SPARK_ERRORS):
                result, is_whole_job = self.runner.traceable(None)
                if isinstance(result, DataFrame):
                    return Query(
                        self.spark,
                        Node.of(result),
                        tables,
                        oracle,
                        self.meter,
                        self.note,
                        self._excluded,
                        is_whole_job,
                    )
        self.note("The job is not one query over its tables, so it was searched as a black box.")
        return None
