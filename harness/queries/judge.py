"""Judge an answer about a query on plain Spark, with none of the code that found it."""

import json
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from pathlib import Path
from random import Random
from typing import Any

import pyarrow as pa
from pyspark.errors import ArithmeticException
from pyspark.sql import SparkSession

from datagen.tpc import parquet
from datagen.tpc.tables import files_of
from datagen.tpc.workload import QueryWorkload
from harness.queries import plain
from harness.queries.answers import QueryAnswer
from harness.spark_settings import configured

MOST_LEFT_OUT = 12
"""Each row that is left out costs a query, so a larger cause is checked on a sample."""
_FOR_FEW_ROWS = {
    "spark.sql.adaptive.enabled": "false",
    "spark.sql.autoBroadcastJoinThreshold": "-1",
    "spark.sql.codegen.wholeStage": "false",
    "spark.sql.shuffle.partitions": "1",
}
"""Compiling code and starting stages would take most of the time."""

RowAddress = tuple[Path, int]
Rows = dict[RowAddress, dict[str, Any]]


@dataclass(frozen=True)
class QueryJudge:
    """Judges answers about one workload, whose plain run gives the `failing` outputs."""

    spark: SparkSession
    workload: QueryWorkload
    folder: Path
    failing: Collection[plain.Output]
    is_cured: bool
    """Whether a plain run passes without the planted row, or with one of its copies."""

    def problem(self, answer: QueryAnswer) -> str | None:
        if not _has_key(self.failing, answer["key"]):
            return f"the original run does not fail at {answer['key']}"
        reported = {(Path(own["file"]), own["row"]): own for own in answer["rows"]}
        files = {file for table in self.workload.tables for file in files_of(self.folder / table)}
        rows: Rows = {}
        for file in sorted({file for file, _ in reported}):
            numbers = [number for own, number in reported if own == file]
            if file not in files or min(numbers) < 1 or max(numbers) > parquet.row_count(file):
                return f"it names a row of {file.name} that is not in the input"
            rows |= {(file, n): row for n, row in parquet.read_rows(file, numbers).items()}
        if not all(_holds(rows[place], own["text"]) for place, own in reported.items()):
            return "its rows do not hold the reported values"
        if answer["is_minimal_cause"] and (problem := self._cause_problem(rows, answer["key"])):
            return problem
        planted = {(self.folder / self.workload.file, row) for row in self.workload.rows}
        if planted.isdisjoint(rows):
            return "it holds no planted record"
        if not any(own["role"] for own in answer["rows"]):  # The baselines blame nobody.
            return None
        culprits = {place for place, own in reported.items() if own["role"] == "culprit"}
        if culprits - planted:
            return "it blames a record that was not planted"
        # Of many copies, a report may list only some.
        if len(culprits) < (1 if len(planted) > 2 else len(planted)):
            return "it does not blame a planted record"
        return None if self.is_cured else "taking out the planted record is no cure"

    def _cause_problem(self, rows: Rows, key: list[str]) -> str | None:
        if not self._fails(rows, key):
            return f"its records do not fail at {key}"
        for left_out in Random(0).sample(list(rows), min(len(rows), MOST_LEFT_OUT)):
            if self._fails({place: row for place, row in rows.items() if place != left_out}, key):
                return "a record can be left out"
        return None

    def _fails(self, rows: Rows, key: list[str]) -> bool:
        for table in self.workload.tables:
            schema = parquet.plain_schema(files_of(self.folder / table)[0])
            own = [row for (file, _), row in rows.items() if file.parent.name == table]
            frame = self.spark.createDataFrame(pa.Table.from_pylist(own, schema))
            frame.createOrReplaceTempView(table)
        try:
            with configured(self.spark, _FOR_FEW_ROWS):
                return _has_key(plain.failing_outputs(self.spark, self.workload), key)
        except ArithmeticException:  # On few rows a divisor can be zero, which is another failure.
            return False
        finally:
            for table in self.workload.tables:
                self.spark.catalog.dropTempView(table)


def _has_key(outputs: Collection[plain.Output], key: list[str]) -> bool:
    """The method chooses the key's columns, so an output need only hold its values."""
    return any(Counter(key) <= Counter(output) for output in outputs)


def _holds(row: dict[str, Any], text: str) -> bool:
    """JSON has no dates, and may leave out a null."""
    reported = json.loads(text, parse_float=Decimal)
    actual = {name: str(value) if isinstance(value, date) else value for name, value in row.items()}
    return bool(dict.fromkeys(row) | reported == actual)
