"""Columns of dates and numbers that Spark would take for text, as it knows only one spelling.

The first records suggest a spelling, and one scan checks it on all: a column with a value that does
not fit stays text, so that no bad value turns into a null.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F
from pyspark.sql.types import DataType, DateType, DecimalType, StructType, TimestampType

from rowsift.core.errors import UsageError
from rowsift.inputs.options import advice, delimiter
from rowsift.spark.expressions import named

_COMMA_NUMBER = r"[-+]?(?:\d+|\d{1,3}(?:\.\d{3})+)(?:,\d+)?"
_POINT_NUMBER = r"[-+]?(?:\d+|\d{1,3}(?:,\d{3})+)(?:\.\d+)?"
_WHOLE_DIGITS = 18
_DATES = {
    r"\d\d?/\d\d?/\d{4}": ("d/M/yyyy", "M/d/yyyy"),
    r"\d\d?-\d\d?-\d{4}": ("d-M-yyyy", "M-d-yyyy"),
    r"\d\d?\.\d\d?\.\d{4}": ("d.M.yyyy",),
    r"\d{4}/\d\d?/\d\d?": ("yyyy/M/d",),
    r"\d\d? [A-Z][a-z]{2} \d{4}": ("d MMM yyyy",),
    r"\d\d?-[A-Z][a-z]{2}-\d{4}": ("d-MMM-yyyy",),
}
_TIMES = {"": "", r" \d\d?:\d\d(?::\d\d)?": " H:mm[:ss]"}
_ISO = {
    "dateFormat": "yyyy-MM-dd",
    "timestampFormat": "yyyy-MM-dd[['T'][ ]HH:mm[:ss][.SSSSSS][XXX]]",
}


@dataclass
class Spelling:
    types: dict[str, DataType] = field(default_factory=dict)
    """By column, where it differs from what Spark inferred."""
    found: dict[str, str] = field(default_factory=dict)
    """The options that those types need."""
    remarks: list[str] = field(default_factory=list)


def spelling_of(
    name: str,
    texts: DataFrame,
    inferred: StructType,
    samples: list[list[str]],
    options: Mapping[str, str],
) -> Spelling:
    """`texts` is the table with every column as text, and `samples` has each one's first values."""
    spelling = Spelling()
    columns = {
        column.name: (column.dataType.typeName(), [value.strip() for value in values])
        for column, values in zip(inferred, samples, strict=False)
        if values
    }
    _numbers(name, texts, columns, options, spelling)
    dates = {column: values for column, (kind, values) in columns.items() if kind == "string"}
    _dates(name, texts, dates, options, spelling)
    # A reader has one pattern for all its columns, so it must still take those that Spark inferred.
    kinds = {f"{column.dataType.typeName()}Format" for column in inferred}
    for key in kinds & spelling.found.keys():
        spelling.found[key] = _any_of([spelling.found[key], _ISO[key]])
    return spelling


def _numbers(
    name: str,
    texts: DataFrame,
    columns: Mapping[str, tuple[str, list[str]]],
    options: Mapping[str, str],
    spelling: Spelling,
) -> None:
    def fitting(pattern: str, *kinds: str) -> list[str]:
        matches = re.compile(pattern).fullmatch
        return [c for c, (kind, vs) in columns.items() if kind in kinds and all(map(matches, vs))]

    with_commas = [columns[column][1] for column in fitting(_COMMA_NUMBER, "string", "decimal")]
    if "locale" in options:
        has_comma = bool(with_commas) and _has_decimal_comma(texts, options["locale"])
    else:
        has_comma = _shows_decimal_comma(name, with_commas, delimiter(options))
    if has_comma:
        pattern, mark = _COMMA_NUMBER, ","
        chosen = fitting(pattern, "string", "decimal", "double")
    else:
        pattern, mark = _POINT_NUMBER, r"\."
        grouped = fitting(pattern, "string") if "locale" not in options else []
        chosen = [c for c in grouped if any(re.search(r",.*\.", v) for v in columns[c][1])]
    if not chosen:
        return
    facts = (
        F.struct(
            _misfit(named(column), named(column).rlike(f"^{pattern}$")),
            F.max(F.length(F.regexp_extract(named(column), f"{mark}(.*)", 1))),
        )
        for column in chosen
    )
    for column, (misfit, scale) in zip(chosen, texts.agg(*facts).collect()[0], strict=True):
        if misfit is None:
            scale = min(scale or 0, 20)
            spelling.types[column] = DecimalType(_WHOLE_DIGITS + scale, scale)
            spelling.found |= {"locale": "de-DE"} if has_comma and "locale" not in options else {}
        elif columns[column][0] == "string":
            spelling.remarks.append(f"with {column} as text, since it holds {misfit!r}")


def _shows_decimal_comma(name: str, columns: list[list[str]], separator: str) -> bool:
    for values in columns:
        marked = [value for value in values if re.search(r",(?!\d{3}$)|^-?0,|\d{4},|\..*,", value)]
        # Between commas, a rare 1,5 is a slip, and the job should meet it.
        if marked and (separator != "," or 2 * len(marked) > len(values)):
            return True
    doubtful = next((value for values in columns for value in values if "," in value), None)
    if doubtful and separator == ";":
        raise UsageError(
            f"in input {name}, {doubtful} may have a decimal comma or thousands: "
            f"{advice(name, locale='de-DE')} for the first, or en-US for the second"
        )
    return False


def _has_decimal_comma(texts: DataFrame, locale: str) -> bool:
    number = F.from_csv(F.lit("0,5"), "n DECIMAL(2, 1)", {"locale": locale, "sep": ";"})["n"]
    return bool(texts.sparkSession.range(1).select(number == 0.5).collect()[0][0])


def _dates(
    name: str,
    texts: DataFrame,
    columns: Mapping[str, list[str]],
    options: Mapping[str, str],
    spelling: Spelling,
) -> None:
    if {"dateformat", "timestampformat", "preferdate"} & options.keys():
        return
    tried = [
        (column, day, time)
        for column, values in columns.items()
        for day_shape, days in _DATES.items()
        for time_shape, time in _TIMES.items()
        if 2 * sum(bool(re.fullmatch(day_shape + time_shape, v)) for v in values) > len(values)
        for day in days
    ]
    if not tried:
        return
    tests = (
        _misfit(named(c), F.try_to_timestamp(named(c), F.lit(day + time)).isNotNull())
        for c, day, time in tried
    )
    misfits = dict(zip(tried, texts.agg(*tests).collect()[0], strict=True))
    fits = [trial for trial in tried if misfits[trial] is None]
    fitting = {c: [(day, time) for other, day, time in fits if other == c] for c, _, _ in tried}
    # One column that shows the order of day and month settles it for the others.
    settled = {ways[0][0] for ways in fitting.values() if len(ways) == 1}
    patterns: dict[str, list[str]] = {}
    for column, ways in fitting.items():
        if not ways:
            spelling.remarks.append(f"with {column} as text, since not all of it is dates")
            continue
        ways = [way for way in ways if way[0] in settled] or ways
        day, time = ways[0]
        key = "timestampFormat" if time else "dateFormat"
        if len(ways) > 1 or any(set(both) <= settled for both in _DATES.values() if both[1:]):
            raise UsageError(
                f"in column {column} of input {name}, {columns[column][0]} may have the day or the "
                f"month first: {advice(name, **{key: day + time})} or the like, "
                f"or {name}.preferDate=false to keep it as text"
            )
        spelling.types[column] = TimestampType() if time else DateType()
        patterns.setdefault(key, []).append(day + time)
    spelling.found |= {key: _any_of(list(dict.fromkeys(own))) for key, own in patterns.items()}


def _misfit(value: Column, fits: Column) -> Column:
    return F.min(F.when(~fits, value))


def _any_of(patterns: list[str]) -> str:
    return "".join(f"[{pattern}]" for pattern in patterns) if patterns[1:] else patterns[0]
