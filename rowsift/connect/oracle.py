"""Test the outputs of a remote job. One query gives the outcomes of several probes."""

from collections.abc import Sequence
from datetime import date, datetime
from functools import reduce
from typing import Any

from pyspark.errors import PySparkException
from pyspark.sql import Column, DataFrame, Row
from pyspark.sql import functions as F
from pyspark.sql.types import BooleanType

from rowsift.connect.outline import names_read_by
from rowsift.connect.rows import among, content_hash, in_full, numbered
from rowsift.core.errors import OracleDoesNotApply, UsageError
from rowsift.core.failures import (
    MAX_FAILURES,
    UNKEYED,
    Identity,
    ObservedFailure,
    Outcome,
    WrongOutput,
)
from rowsift.core.oracle import Oracle, Test
from rowsift.core.text import summarize
from rowsift.spark.connect_client import expression_of, is_remote
from rowsift.spark.crashes import first_line
from rowsift.spark.expressions import named

_FAILS, _KEY, _VALUE = "rowsift_fails", "rowsift_key", "rowsift_value"


class RemoteOracle(Oracle):
    """A failure's identity holds a hash of its key, and its `lineage` is a hash of its row."""

    def __init__(
        self, result: DataFrame, faulty: Test | str, key: Test | str | None, keys: set[str] | None
    ) -> None:
        """`keys` are the plan's own key columns, in lower case."""
        self.names, self._fields = result.columns, numbered(result)[1]
        self._faulty = _condition(result, faulty)
        lower = [name.lower() for name in self.names]
        read = names_read_by(expression_of(result.sparkSession, self._faulty))
        self.tested = read.intersection(lower)
        self.key = [n for n, name in enumerate(lower) if name in (keys or ())] or None
        if key is not None:
            self.key = _positions(lower, key)
        elif keys == set():
            self.key = []

    @staticmethod
    def accepts(result: Any) -> bool:
        return isinstance(result, DataFrame) and is_remote(result)

    def rejects_key(self, key: Any) -> bool:
        return set() < self.tested <= {self.names[n].lower() for n in self.key or ()}

    def failures(self, result: DataFrame) -> list[ObservedFailure]:
        # The second test has every row computed in full, so that a crash comes first.
        wrong = self._judged(result).filter(f"{_FAILS} OR {_VALUE} = 0").limit(MAX_FAILURES)
        try:
            rows = wrong.collect()
        except PySparkException as error:
            in_full(result).collect()  # If the job is at fault, this raises too.
            raise UsageError(f"the oracle raised {first_line(error)}") from error
        rows.sort(key=lambda row: row[_KEY])
        return [self._failure(row) for row in rows if row[_FAILS]]

    def outcome(self, result: DataFrame, known: frozenset[Identity], survey: bool) -> Outcome:
        return self.outcomes([result], known)[0]

    def outcomes(
        self,
        results: Sequence[DataFrame],
        known: frozenset[Identity],
        only: ObservedFailure | None = None,
    ) -> list[Outcome]:
        """With `only`, the server need compute no other output than that one."""
        keys = [0 if identity == UNKEYED else int(str(identity[1])) for identity in known]
        key = F.expr(f"CASE WHEN {among(_KEY, keys)} THEN {_KEY} END").alias("known")
        counts = [
            self._near(self._judged(result), only)
            .groupBy(_FAILS, key)
            .agg(F.count(F.lit(1)).alias("size"), F.min(_VALUE).alias(_VALUE))
            .withColumn("probe", F.lit(number))
            for number, result in enumerate(results)
        ]
        groups = reduce(lambda all_, one: all_.union(one), counts).collect()
        return [self._outcome([g for g in groups if g.probe == n]) for n in range(len(results))]

    def _outcome(self, groups: list[Row]) -> Outcome:
        known = [group for group in groups if group.known is not None]
        shown = [group for group in known if group[_FAILS]]
        return Outcome(
            frozenset(self._identity(group.known) for group in shown),
            frozenset(self._identity(group.known) for group in known),
            sum(group.size for group in groups),
            sum(group.size for group in groups if group[_FAILS]),
            value=" ".join(sorted(str(group[_VALUE]) for group in shown)),
        )

    def _near(self, judged: DataFrame, only: ObservedFailure | None) -> DataFrame:
        """The server moves such filters down to the inputs."""
        for position, value in zip(self.key or (), (only and only.key) or (), strict=False):
            if isinstance(value, str | int | date) and not isinstance(value, datetime):
                judged = judged.filter(F.col(f"c{position}") == F.lit(value))
        return judged

    def _judged(self, result: DataFrame) -> DataFrame:
        names = [field.name for field in self._fields]
        rows = result.select("*", F.coalesce(self._faulty, F.lit(False))).toDF(*names, _FAILS)
        key = content_hash(self._fields[n] for n in self.key) if self.key else "0L"
        return rows.selectExpr("*", f"{key} AS {_KEY}", f"{self._value()} AS {_VALUE}")

    def _value(self) -> str:
        """Sums of doubles differ in their last digits from run to run."""
        doubles = [f.name for f in self._fields if f.dataType.typeName() == "double"]
        others = content_hash(f for f in self._fields if f.name not in doubles)
        return f"xxhash64({', '.join([others, *(f'try_cast({n} AS FLOAT)' for n in doubles)])})"

    def _identity(self, key: int) -> Identity:
        return UNKEYED if self.key is None else ("output", key)

    def _failure(self, row: Row) -> ObservedFailure:
        values = tuple(row)[: len(self.names)]
        pairs = zip(self.names, values, strict=True)
        summary = ", ".join(f"{name}={value_text(value)}" for name, value in pairs)
        key = None if self.key is None else tuple(values[position] for position in self.key)
        return WrongOutput(self._identity(row[_KEY]), summary, key, str(row[_VALUE]), row=values)


def value_text(value: Any) -> str:
    if isinstance(value, str | list | dict | tuple):
        return summarize(value)
    return "null" if value is None else str(value)[:200]


def _condition(result: DataFrame, faulty: Test | str) -> Column:
    if isinstance(faulty, str | Column):
        condition = F.expr(faulty) if isinstance(faulty, str) else faulty
    else:
        test = F.udf(lambda row: bool(faulty(row)), BooleanType(), useArrow=False)
        condition = test(F.struct(*map(named, result.columns)))
    try:
        kind = result.select("*", condition).schema.fields[-1].dataType
    except PySparkException as error:
        problem = f"faulty cannot be tested on an output: {first_line(error)}"
        raise OracleDoesNotApply(problem) from None
    if kind != BooleanType():
        raise UsageError(f"faulty must be true or false of an output, which {faulty!r} is not")
    return condition


def _positions(columns: list[str], key: Test | str) -> list[int]:
    if not isinstance(key, str):
        raise UsageError("the key of a DataFrame job is its column names, separated by commas")
    names = [name.strip().lower() for name in key.split(",")]
    for name in set(names) - set(columns):
        raise OracleDoesNotApply(f"key {name!r} is not among the outputs: {', '.join(columns)}")
    return list(map(columns.index, names))
