"""The attributes of a table that a pattern may test, and such a pattern as SQL."""

import re
from collections.abc import Iterator, Sequence
from pathlib import PurePosixPath
from typing import NamedTuple

from pyspark.sql import types as T

from rowsift.core.survey import BELOW_ZERO, Attribute, Condition
from rowsift.spark.expressions import quoted

_KEYWORDS = re.compile(
    r"current_\w+|session_user|user|null|true|false|not|case|when|then|else|end|and|or|in|is"
    r"|interval|distinct|from|select|all|any|some|exists|between|like",
    re.IGNORECASE,
)
_PLAIN_NUMBER = re.compile(r"-?\d+(\.\d+)?(E-?\d+)?")


class Testable(NamedTuple):
    attribute: Attribute
    """Its name is a SQL expression."""
    type: T.DataType
    position: int | None
    """Of the column that it is part of."""
    path: tuple[str, ...] = ()
    """Empty unless it is a column or a struct's field as it is."""


def testables(schema: T.StructType, measures: set[int], files: Sequence[str]) -> list[Testable]:
    found = [
        each
        for position, column in enumerate(schema)
        for each in _within(column, (), position, position in measures)
    ]
    if len(files) > 1:
        is_told = len({PurePosixPath(file).name for file in files}) == len(files)
        name = "_metadata.file_name" if is_told else "_metadata.file_path"
        found.append(Testable(Attribute(name, "file"), T.StringType(), None))
    return found


def _within(
    column: T.StructField, above: tuple[str, ...], position: int, is_measure: bool
) -> Iterator[Testable]:
    if "${" in column.name:  # Spark's parser would put a setting's value there.
        return
    path, kind = (*above, column.name), column.dataType
    name = ".".join(map(identifier, path))
    if isinstance(kind, T.StructType):
        for part in kind:
            yield from _within(part, path, position, is_measure)
    elif isinstance(kind, T.NumericType):
        yield Testable(Attribute(name, "number", is_measure), kind, position, path)
    elif isinstance(kind, T.StringType | T.BooleanType):
        yield Testable(Attribute(name, "text", is_measure), kind, position, path)
    elif isinstance(kind, T.DateType | T.TimestampType | T.TimestampNTZType):
        if not isinstance(kind, T.DateType):
            yield Testable(Attribute(f"to_date({name})", "time"), T.DateType(), position)
        yield Testable(Attribute(name, "time"), kind, position, path)


def identifier(name: str) -> str:
    is_plain = re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name) and not _KEYWORDS.fullmatch(name)
    return name if is_plain else quoted(name)


def as_sql(conditions: Sequence[Condition], tested: Sequence[Testable]) -> str:
    parts = [_condition(each, tested[each.attribute]) for each in conditions]
    return " AND ".join(parts)


def _condition(condition: Condition, tested: Testable) -> str:
    name, (_, values, low, high) = tested.attribute.name, condition
    if high == BELOW_ZERO:
        return f"{name} < 0"
    if not values:
        bounds = [_literal(bound, tested.type) for bound in (low, high) if bound is not None]
        if len(bounds) == 2:
            return f"{name} BETWEEN {bounds[0]} AND {bounds[1]}"
        return f"{name} {'<=' if low is None else '>='} {bounds[0]}"
    listed = [_literal(value, tested.type) for value in values if value is not None]
    among = f"{name} IN ({', '.join(listed)})" if listed[1:] else f"{name} = {''.join(listed)}"
    if None not in values:
        return among
    return f"({among} OR {name} IS NULL)" if listed else f"{name} IS NULL"


def _literal(text: str, kind: T.DataType) -> str:
    if isinstance(kind, T.BooleanType):
        return text
    if isinstance(kind, T.NumericType) and _PLAIN_NUMBER.fullmatch(text):
        return text + "F" * isinstance(kind, T.FloatType)
    string = "'" + re.sub(r"['\\]|\$(?=\{)|[\x00-\x1f\x7f]", _escaped, text) + "'"
    if isinstance(kind, T.NumericType):
        return f"double({string})"
    return string if isinstance(kind, T.StringType) else f"{kind.simpleString().upper()} {string}"


def _escaped(found: re.Match[str]) -> str:
    return f"\\{found[0]}" if found[0] in "'\\" else f"\\u{ord(found[0]):04x}"
