"""Judge an answer about a query on plain Spark, with none of the code that found it."""

import json
from collections.abc import Collection
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq
from pyspark.sql import SparkSession

from harness.answers import Answer
from harness.experiments.tpch import plain
from harness.experiments.tpch.parquet import read_row, row_count
from harness.experiments.tpch.queries import TpchQuery

RowAddress = tuple[Path, int]
Rows = dict[RowAddress, dict[str, Any]]


@dataclass(frozen=True)
class QueryJudge:
    """Judges answers about one query, whose plain run fails at `failing_keys`."""

    spark: SparkSession
    query: TpchQuery
    folder: Path
    failing_keys: Collection[str]
    planted: RowAddress

    def problem(self, answer: Answer) -> str | None:
        if answer.key not in self.failing_keys:
            return f"the original run does not fail at {answer.key}"
        files = {file for table in self.query.tables for file in self._files(table)}
        places = [(Path(file), row) for file, rows in answer.lines.items() for row in rows]
        for file, row in places:
            if file not in files or not 1 <= row <= row_count(file):
                return f"it names a row of {file.name} that is not in the input"
        rows = {place: read_row(*place) for place in places}
        reported = [json.loads(text, parse_float=Decimal) for text in answer.texts or ()]
        if reported != [_as_json(row) for row in rows.values()]:
            return "its rows do not hold the reported values"
        if answer.key not in self._fails_at(rows):
            return f"its records do not fail at {answer.key}"
        for left_out in rows:
            if answer.key in self._fails_at({p: row for p, row in rows.items() if p != left_out}):
                return "a record can be left out"
        return None if self.planted in rows else "it holds no planted record"

    def _files(self, table: str) -> list[Path]:
        return list((self.folder / table).glob("*.parquet"))

    def _fails_at(self, rows: Rows) -> list[str]:
        for table in self.query.tables:
            # Spark takes no string views from Arrow.
            schema = pa.schema(
                field.with_type(pa.string()) if field.type == pa.string_view() else field
                for field in pq.read_schema(self._files(table)[0])
            )
            own = [row for (file, _), row in rows.items() if file.parent.name == table]
            frame = self.spark.createDataFrame(pa.Table.from_pylist(own, schema))
            frame.createOrReplaceTempView(table)
        return plain.failing_keys(self.spark, self.query)


def _as_json(row: dict[str, Any]) -> dict[str, Any]:
    return {name: str(value) if isinstance(value, date) else value for name, value in row.items()}
