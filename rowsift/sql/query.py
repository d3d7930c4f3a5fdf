"""A DataFrame job's analysed plan, together with the inputs that its leaves stand for."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass

from pyspark.sql import DataFrame, Row, SparkSession

from rowsift.core.meter import Meter
from rowsift.core.subset import Subset
from rowsift.inputs.table import TableSource
from rowsift.spark.catalyst import Node
from rowsift.spark.crashes import first_line
from rowsift.spark.errors import SPARK_ERRORS
from rowsift.sql.oracle import FrameOracle


@dataclass(frozen=True)
class Query:
    spark: SparkSession
    root: Node
    tables: Mapping[int, TableSource]
    oracle: FrameOracle
    meter: Meter
    note: Callable[[str], None]
    excluded: Subset
    is_whole_job: bool
    """False if the job ran actions to make this plan: on other rows, it might make another."""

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
        self.meter.acted()
        return frame.collect()

    @contextmanager
    def or_black_box(self) -> Iterator[None]:
        """If Spark rejects a rewritten plan, note it and go on as a black box."""
        try:
            yield
        except SPARK_ERRORS as error:
            self.meter.check()
            self.note(f"The query could not be traced ({first_line(error)[:200]}).")
