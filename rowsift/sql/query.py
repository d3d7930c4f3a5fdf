"""A DataFrame job's analysed plan, together with the inputs that its leaves stand for."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass

from py4j.protocol import Py4JError
from pyspark.errors import PySparkException
from pyspark.sql import DataFrame, Row, SparkSession

from rowsift.core.subset import Subset
from rowsift.debugger.engine import SparkEngine
from rowsift.inputs.table import TableSource
from rowsift.spark import jvm
from rowsift.spark.catalyst import Node
from rowsift.spark.crashes import first_line
from rowsift.spark.ledger import Ledger
from rowsift.sql.oracle import FrameOracle


@dataclass(frozen=True)
class Query:
    spark: SparkSession
    root: Node
    tables: Mapping[int, TableSource]
    oracle: FrameOracle
    ledger: Ledger
    note: Callable[[str], None]
    excluded: Subset
    is_whole_job: bool
    """False if the job ran actions to make this plan: on other rows, it might make another."""

    @staticmethod
    def of(
        engine: SparkEngine, ledger: Ledger, note: Callable[[str], None], excluded: Subset
    ) -> Query | None:
        tables = {s.origin: s for s in engine.sources if isinstance(s, TableSource)}
        if not tables:
            return None
        context = engine.spark.sparkContext
        jobs_before = jvm.jobs_started(context)
        if engine.frame_oracle is not None and len(tables) == len(engine.sources):
            with suppress(Py4JError, PySparkException):
                root = Node.of(engine.call(None))
                is_whole_job = jvm.jobs_started(context) == jobs_before
                oracle = engine.frame_oracle
                return Query(
                    engine.spark, root, tables, oracle, ledger, note, excluded, is_whole_job
                )
        note("The job is not one query over its tables, so it was searched as a black box.")
        return None

    def without_excluded(self, node: Node) -> Node:
        """The node over what is left of its inputs, once earlier culprits are set aside."""
        left = {
            origin: Node.of(table.addressed(without=gone))
            for origin, table in self.tables.items()
            if (gone := self.excluded.of_origin(origin))
        }
        inputs = (below for below in node.walk() if below.origin in left)
        return (
            node.replacing((n, left[n.origin or 0].in_place_of(n)) for n in inputs)
            if left
            else node
        )

    def collect(self, frame: DataFrame) -> list[Row]:
        self.ledger.acted()
        return frame.collect()

    @contextmanager
    def or_black_box(self) -> Iterator[None]:
        """A rewritten plan that Spark rejects costs speed, not the answer."""
        try:
            yield
        except (Py4JError, PySparkException) as error:
            self.ledger.check()
            self.note(f"The query could not be traced ({first_line(error)[:200]}).")
