"""From the number of a row that Spark read from a text format, to its line and text in the file."""

import io
import json
import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from itertools import islice, repeat

from pyspark.sql import SparkSession

from rowsift.inputs.options import delimiter, encoding, is_on
from rowsift.inputs.streams import open_bytes
from rowsift.spark.catalyst import Files

_Numbered = Iterator[tuple[int, str]]

_JAVA_SPACE = "".join(map(chr, range(33)))


def has_lines(files: Files) -> bool:
    is_cut_otherwise = "linesep" in files.options or is_on(files.options, "wholetext")
    return files.format in ("csv", "json", "text") and not is_cut_otherwise


def find_lines(
    spark: SparkSession, uri: str, files: Files, rows: Collection[int]
) -> list[tuple[int, int, str]]:
    """(row, line, text) for each of the rows, which count from 0."""
    with io.TextIOWrapper(open_bytes(spark, uri), encoding(files.options), "replace") as file:
        records = enumerate(islice(_records(file, files), max(rows) + 1))
        return [(row, line, text.rstrip("\n")) for row, (line, text) in records if row in rows]


def _records(file: Iterable[str], files: Files) -> _Numbered:
    lines, options = enumerate(file, 1), files.options
    if files.format == "text":
        return lines
    if files.format == "json":
        return _json_document("".join(file)) if is_on(options, "multiline") else _json_lines(lines)
    comment = options.get("comment") or ()
    if is_on(options, "multiline"):
        records = _quoted_records(lines, options, comment)
    else:
        records = (r for r in lines if r[1].strip(_JAVA_SPACE) and not r[1].startswith(comment))
    return islice(records, is_on(options, "header"), None)


def _quoted_records(
    lines: _Numbered, options: Mapping[str, str], comment: str | tuple[()]
) -> _Numbered:
    quote, escape = re.escape(options.get("quote") or '"'), re.escape(options.get("escape") or "\\")
    separator = re.escape(delimiter(options))
    escaped = "" if escape == quote else f"{escape}[{escape}{quote}]|"
    inside = f"(?:{escaped}{quote}{quote}|[^{quote}])*+"
    rest_of_field = f"(?:(?!{separator}).)*+"
    padding = f"(?:(?!{separator})[ \t])*+" if is_on(options, "ignoreleadingwhitespace") else ""
    field = f"{padding}(?:{quote}{inside}{quote}|(?!{quote})){rest_of_field}"
    open_field = f"{padding}{quote}{inside}"
    leaves_open = re.compile(f"(?:{field}{separator})*+{open_field}", re.DOTALL).fullmatch
    for number, line in lines:
        if line == "\n" or line.startswith(comment):
            continue
        parts, is_open = [line], leaves_open(line)
        while is_open and (following := next(lines, None)):
            parts.append(following[1])
            is_open = leaves_open((options.get("quote") or '"') + following[1])
        yield number, "".join(parts)


def _json_lines(lines: _Numbered) -> _Numbered:
    for number, line in lines:
        rows = 1 if line.strip() else 0
        if line.lstrip().startswith("["):  # Spark makes a row of each object in an array.
            with suppress(ValueError):
                items = json.loads(line)
                rows = len(items) if all(isinstance(item, dict) for item in items) else 1
        yield from repeat((number, line), rows)


def _json_document(text: str) -> _Numbered:
    """One object, or an array of them."""
    decode, between = json.JSONDecoder().raw_decode, re.compile(r"[\s,\[\]]*")
    line, end = 1, 0
    while (gap := between.match(text, end)) and (start := gap.end()) < len(text):
        line += text.count("\n", end, start)
        try:
            end = decode(text, start)[1]
        except ValueError:
            end = len(text)
        yield line, text[start:end]
        line += text.count("\n", start, end)
