"""Test the outputs of a DataFrame job."""

import re
from collections.abc import Callable, Mapping
from typing import Any

from pyspark.errors import AnalysisException, PySparkException
from pyspark.sql import Column, DataFrame, Row
from pyspark.sql import functions as F
from pyspark.sql.types import BooleanType, DataType, StringType

from rowsift.core.errors import OracleDoesNotApply, UsageError
from rowsift.core.failures import (
    MAX_FAILURES,
    UNKEYED,
    Identity,
    ObservedFailure,
    Outcome,
    WrongOutput,
)
from rowsift.core.meter import Meter
from rowsift.core.oracle import Oracle, Test
from rowsift.core.text import summarize
from rowsift.spark import catalyst, settings
from rowsift.spark.catalyst import Node
from rowsift.spark.crashes import crash_of, first_line
from rowsift.spark.expressions import as_json, collation_key, named
from rowsift.sql.keys import key_positions

PROBE = "rowsift_probe"

_FAILS, _KEY, _ROW = "rowsift_fails", "rowsift_key", "rowsift_row"
_TRACED = "rowsift_traced"
_ONE_PASS = {"spark.sql.limit.initialNumPartitions": str(1 << 20)}


class FrameOracle(Oracle):
    """Tests the rows of a DataFrame in SQL.

    A failure's `lineage` is its key as JSON, or if it has none, its whole row.
    """

    def __init__(
        self, result: DataFrame, faulty: Test | str | None, key: Test | str | None, meter: Meter
    ) -> None:
        self._meter = meter
        self._names = result.columns
        self._faulty = None if faulty is None else _condition(result, faulty)
        self._result = result
        self.key = key_positions(Node.of(result)) if key is None else _positions(result, key)

    @staticmethod
    def accepts(result: Any) -> bool:
        return isinstance(result, DataFrame)

    def small_probe_settings(self) -> Mapping[str, str]:
        return settings.TINY_QUERIES

    def rejects_key(self, key: Any) -> bool:
        tested = self.tested_positions()
        return bool(tested) and tested <= set(self.key or ())

    def tested_positions(self) -> set[int]:
        """The output columns that the oracle reads."""
        if self._faulty is None:
            return set()
        read = Node.of(self._result.select(self._faulty)).reads()
        columns = Node.of(self._result).output
        return {n for n, column in enumerate(columns) if catalyst.id_of(column) in read}

    def failures(self, result: DataFrame) -> list[ObservedFailure]:
        self._meter.acted()
        if self._faulty is None:
            catalyst.compute_all(result)
            return []
        # Spark pushes no filter through an observation, so every row is computed in full.
        watched = result.observe("rowsift", F.count(F.lit(1)))
        try:
            with settings.using(result.sparkSession, _ONE_PASS):
                rows = collected(self._tested(watched).filter(_FAILS).limit(MAX_FAILURES))
        except Exception as error:
            self._meter.check()
            catalyst.compute_all(result)  # If the job is at fault, this raises too.
            raise UsageError(
                f"the oracle raised {crash_of(error).summary.splitlines()[0]}"
            ) from error
        return [self._failure(row) for row in rows]

    def outcome(self, result: DataFrame, known: frozenset[Identity], survey: bool) -> Outcome:
        if self._faulty is None or any(identity[0] == "crash" for identity in known):
            self._meter.acted()
            catalyst.compute_all(result)
            return Outcome()
        result = self._with_the_full_runs_columns(result)
        return self.outcomes(result.withColumn(PROBE, F.lit(0)), known).get(0, Outcome())

    def outcomes(self, results: DataFrame, known: frozenset[Identity]) -> dict[int, Outcome]:
        """The outcome of each probe, from results whose last column is the probe's number."""
        key, fails = F.col(_KEY), F.col(_FAILS)
        is_known = key.isin([str(identity[1]) if identity[1:] else "" for identity in known])
        summary = (
            self._tested(results, PROBE)
            .groupBy(PROBE)
            .agg(
                F.collect_set(F.when(fails & is_known, key)),
                F.collect_set(F.when(is_known, key)),
                F.count(F.lit(1)),
                F.count_if(fails),
                F.max(F.length(_ROW)),  # So that every column is computed.
            )
        )
        self._meter.acted()
        return {
            probe: Outcome(
                frozenset(map(self._identity, shown)),
                frozenset(map(self._identity, present)),
                outputs,
                failing,
            )
            for probe, shown, present, outputs, failing, _ in summary.collect()
        }

    def _with_the_full_runs_columns(self, result: DataFrame) -> DataFrame:
        """A job may take its columns from the data, as in inferring a schema."""
        present = result.columns
        if present == self._names or not set(present) < set(self._names):
            return result
        return result.select(
            *(
                named(f.name) if f.name in present else F.lit(None).cast(f.dataType).alias(f.name)
                for f in self._result.schema
            )
        )

    def _tested(self, result: DataFrame, *extra: str) -> DataFrame:
        assert self._faulty is not None
        # Names may repeat after a join, so columns go by their positions from here on.
        numbered = [f"c{position}" for position in range(len(self._names))]
        flagged = result.select("*", F.coalesce(self._faulty, F.lit(False)))
        keys = {numbered[n]: result.schema[n].dataType for n in self.key or ()}
        # Which spelling stands for a collated group depends on the records that it has.
        compared = [
            collation_key(F.col(name)).alias(name) if _is_collated(kind) else F.col(name)
            for name, kind in keys.items()
        ]
        key = F.lit("") if self.key is None else as_json(compared)
        traced = as_json(map(F.col, numbered if self.key is None else keys))
        return flagged.toDF(*numbered, *extra, _FAILS).select(
            "*", key.alias(_KEY), as_json(map(F.col, numbered)).alias(_ROW), traced.alias(_TRACED)
        )

    def _identity(self, key: str) -> Identity:
        return UNKEYED if self.key is None else ("output", key)

    def _failure(self, row: Row) -> ObservedFailure:
        values = zip(self._names, row, strict=False)
        summary = ", ".join(f"{name}={shown(value)}" for name, value in values)
        if self.key is None:
            return WrongOutput(UNKEYED, summary, None, row[_TRACED])
        return WrongOutput(
            self._identity(row[_KEY]), summary, tuple(row[n] for n in self.key), row[_TRACED]
        )


def collected(frame: DataFrame) -> list[Row]:
    """Its rows. If a year is beyond Python's range, columns with dates or times come as text."""
    try:
        return frame.collect()
    except (OverflowError, ValueError):
        numbered = frame.toDF(*(f"c{position}" for position in range(len(frame.columns))))
        columns = (
            F.col(name).cast("string") if re.search(r"\b(date|timestamp)", kind) else F.col(name)
            for name, kind in numbered.dtypes
        )
        return numbered.select(*columns).toDF(*frame.columns).collect()


def shown(value: Any) -> str:
    if value is None:
        return "null"
    return summarize(value) if isinstance(value, str | list | dict | tuple) else str(value)[:200]


def _is_collated(kind: DataType) -> bool:
    return isinstance(kind, StringType) and kind.collation != "UTF8_BINARY"


def _condition(result: DataFrame, faulty: Test | str) -> Column:
    try:
        if isinstance(faulty, str):
            condition = F.expr(faulty)
        elif isinstance(faulty, Column):
            condition = faulty
        else:
            test = F.udf(_truth(faulty), BooleanType(), useArrow=False)
            condition = test(F.struct(*map(named, result.columns)))
        tested = result.select("*", condition)
    except (AnalysisException, PySparkException) as error:
        problem = f"faulty cannot be tested on an output: {first_line(error)}"
        raise OracleDoesNotApply(problem) from None
    if tested.schema.fields[-1].dataType != BooleanType():
        raise UsageError(f"faulty must be true or false of an output, which {faulty!r} is not")
    return condition


def _truth(test: Test) -> Callable[[Row], bool]:
    return lambda row: bool(test(row))


def _positions(result: DataFrame, key: Test | str) -> list[int]:
    if not isinstance(key, str):
        raise UsageError("the key of a DataFrame job is its column names, separated by commas")
    columns = [name.lower() for name in result.columns]
    names = [name.strip() for name in key.split(",")]
    for name in names:
        if name.lower() not in columns:
            names_given = ", ".join(result.columns)
            raise OracleDoesNotApply(f"key {name!r} is not among the outputs: {names_given}")
    return [columns.index(name.lower()) for name in names]
