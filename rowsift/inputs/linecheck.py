"""Name a row's line only if Spark makes that row of it. We split records, and may differ."""

import io
import json
import re
from collections.abc import Mapping, Sequence
from itertools import islice
from typing import Any

from pyspark.sql import Column, SparkSession
from pyspark.sql import functions as F
from pyspark.sql.types import ArrayType, StructType

from rowsift.inputs.linefinder import find_lines
from rowsift.inputs.options import encoding, is_on
from rowsift.inputs.streams import open_bytes
from rowsift.spark.catalyst import Files
from rowsift.spark.expressions import EXACT_JSON, constant, parsed

Line = tuple[int, str]
"""The number of a record's first line, and its text."""

_CORRUPT = "_corrupt_record"
_NEARBY_LINES = 500
_MOST_SEARCHES = 32


def checked_lines(
    spark: SparkSession, uri: str, files: Files, schema: StructType, rows: Mapping[int, str]
) -> dict[int, Line] | None:
    """`rows` has each row as JSON, by its number in the file. None if any has no sure line."""
    found = {row: (line, text) for row, line, text in find_lines(spark, uri, files, rows)}
    is_multiline = is_on(files.options, "multiline")
    # Otherwise a record is a line, and there is nothing to differ on.
    if files.format == "json" or (files.format == "csv" and is_multiline):
        parser = _Parser(spark, files, schema)
        guesses = {row: found.get(row, (row + 1, "")) for row in rows}
        agree = parser.gives([(guesses[row][1], rows[row]) for row in rows])
        wrong = [row for row, agrees in zip(rows, agree, strict=True) if not agrees]
        if len(wrong) > _MOST_SEARCHES:
            return None
        for row in wrong:
            height = 1 + _breaks_in(rows[row]) if files.format == "csv" else 1
            nearby = _nearby(spark, uri, files, guesses[row][0], height)
            agree = parser.gives([(text, rows[row]) for _, text in nearby])
            matches = [line for line, agrees in zip(nearby, agree, strict=True) if agrees]
            if len(matches) != 1:
                return None
            found[row] = matches[0]
    return found if len(found) == len(rows) else None


def _breaks_in(row: str) -> int:
    texts = (value for value in json.loads(row).values() if isinstance(value, str))
    return sum(len(re.findall(r"\r\n?|\n", text)) for text in texts)


def _nearby(spark: SparkSession, uri: str, files: Files, line: int, height: int) -> list[Line]:
    """Every run of so many lines."""
    first = max(line - _NEARBY_LINES, 1)
    with io.TextIOWrapper(open_bytes(spark, uri), encoding(files.options), "replace") as file:
        lines = list(islice(file, first - 1, line + _NEARBY_LINES))
    return [(first + n, "".join(lines[n : n + height]).rstrip("\n")) for n in range(len(lines))]


class _Parser:
    def __init__(self, spark: SparkSession, files: Files, schema: StructType) -> None:
        self._spark, self._format = spark, files.format
        self._schema = StructType([field for field in schema if field.name != _CORRUPT])
        self._options = {**files.options, "mode": "PERMISSIVE"}

    def gives(self, pairs: Sequence[tuple[str, str]]) -> list[bool]:
        """For each text and row, whether Spark makes the one of the other."""
        texts = constant([text for text, _ in pairs], "array<string>")
        # Over a literal table, Spark computes this while planning, without a job.
        made = self._spark.sql("VALUES 0").select(F.transform(texts, self._rows)).collect()[0][0]
        return [
            self._is_among(row, text, rows) for (text, row), rows in zip(pairs, made, strict=True)
        ]

    def _rows(self, text: Column) -> Column:
        rows = F.array(parsed(text, self._format, self._schema, self._options))
        if self._format == "json":
            several = F.from_json(text, ArrayType(self._schema), self._options)
            rows = F.when(text.rlike(r"^\s*\["), several).otherwise(rows)
        return F.to_json(rows, EXACT_JSON)

    def _is_among(self, row: str, text: str, rows: str | None) -> bool:
        values = json.loads(row)
        if values.get(_CORRUPT):
            return bool(text) and _bare(text) in _bare(values[_CORRUPT])
        own = {name: values[name] for name in self._schema.names}
        blank = dict.fromkeys(own)
        made = json.loads(rows or "[null]")
        return bool(text) and _bare(own) in [_bare(each or blank) for each in made]


def _bare(value: Any) -> str:
    """Without what readers treat differently: line ends, and bytes that are no characters."""
    return re.sub(r"\\r|\\n|\\ufffd", "", json.dumps(value)).strip('" ')
