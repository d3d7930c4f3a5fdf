"""Notice a CSV file that Spark would misread in silence, and name the option that mends it."""

import codecs
import csv
import re
from collections import Counter
from collections.abc import Mapping

from pyspark.sql import SparkSession
from pyspark.sql import functions as F

from rowsift.errors import UsageError
from rowsift.frames.catalyst import Files
from rowsift.inputs.linefinder import delimiter, encoding, is_on
from rowsift.inputs.streams import local_path, open_bytes

_HEAD_BYTES = 1 << 16
_HEAD_LINES = 40
_SEPARATORS = {",": "commas", ";": "semicolons", "\t": "tabs", "|": "bars"}


def advice(name: str, **options: object) -> str:
    return "pass " + " ".join(f"--option {name}.{key}={value}" for key, value in options.items())


def check_head(spark: SparkSession, name: str, uri: str, options: Mapping[str, str]) -> None:
    with open_bytes(spark, uri) as file:
        head = file.read(_HEAD_BYTES)
    problem = _encoding_problem(name, head, options) or _layout_problem(name, head, options)
    if problem:
        raise UsageError(f"{local_path(uri)} {problem}")


def check_body(spark: SparkSession, name: str, files: Files) -> None:
    """A scan for what the head does not show, made before we say that nothing fails."""
    options, line = files.options, F.col("value")
    separator = re.escape(delimiter(options))
    doubts = {}
    if not _names_encoding(options):
        doubts[_not_utf8(name)] = ~F.is_valid_utf8(line)
    if "quote" not in options and "multiline" not in options:
        closed = f'"(?:\\\\"|""|[^"])*+"[^{separator}]*+|[^"{separator}][^{separator}]*+|'
        is_open = line.rlike(f'^(?:(?:{closed}){separator})*+"(?:\\\\"|""|[^"])*+$')
        doubts[f"has a line break inside quotes: {advice(name, multiLine='true')}"] = is_open
    if "quote" not in options and "escape" not in options:
        doubled = line.rlike(f'(?:^|{separator})"(?:[^"]*+"")++[^"]*{separator}')
        doubts["doubles quotes inside quotes: " + advice(name, escape="'\"'")] = doubled
    if not doubts:
        return
    problem = F.coalesce(*(F.when(test, F.lit(text)) for text, test in doubts.items()))
    lines = spark.read.text(files.paths).select("_metadata.file_path", problem.alias("problem"))
    if found := lines.dropna().first():
        raise UsageError(f"{local_path(found[0])} {found[1]}")


def _names_encoding(options: Mapping[str, str]) -> bool:
    return "encoding" in options or "charset" in options


def _not_utf8(name: str) -> str:
    return f"is not UTF-8: if it is Latin-1, {advice(name, encoding='ISO-8859-1')}"


def _encoding_problem(name: str, head: bytes, options: Mapping[str, str]) -> str | None:
    is_utf16 = head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) or b"\0" in head[:4]
    if is_utf16 and not (_names_encoding(options) and is_on(options, "multiline")):
        kind = "UTF-16" + ("BE" if head[0] == 0 else "LE" if head[1:2] == b"\0" else "")
        return f"is in UTF-16: {advice(name, encoding=kind, multiLine='true')}"
    try:
        if not _names_encoding(options):
            codecs.getincrementaldecoder("utf-8")().decode(head)
    except UnicodeDecodeError:
        return _not_utf8(name)
    return None


def _layout_problem(name: str, head: bytes, options: Mapping[str, str]) -> str | None:
    try:
        text = head.decode(encoding(options), "replace")
    except LookupError:
        return f"cannot be read in the unknown encoding {encoding(options)!r}"
    lines = re.split(r"\r\n?|\n", text)[: _HEAD_LINES if len(head) < _HEAD_BYTES else -1]
    comment = options.get("comment") or ()
    numbered = [
        (number, line)
        for number, line in enumerate(lines[:_HEAD_LINES])
        if line.strip() and not line.startswith(comment)
    ]
    if not numbered:
        return None

    def table(separator: str) -> list[list[str]]:
        return [next(csv.reader([line], delimiter=separator)) for _, line in numbered]

    def usual_width(separator: str) -> int:
        return Counter(map(len, reversed(table(separator)))).most_common(1)[0][0]

    separator = delimiter(options)
    if len(separator) != 1:
        return None
    if "sep" not in options and "delimiter" not in options and len(table(separator)[0]) == 1:
        likeliest = max(_SEPARATORS, key=usual_width)
        if likeliest != separator and usual_width(likeliest) > 1:
            quoted = "'\\t'" if likeliest == "\t" else f"'{likeliest}'"
            return f"is separated by {_SEPARATORS[likeliest]}: {advice(name, sep=quoted)}"
    if not is_on(options, "header") or "skiprows" in options:
        return None
    rows, width = table(separator), usual_width(separator)
    filled = [sum(bool(field.strip()) for field in row) for row in rows]
    header = next((n for n, count in enumerate(filled) if 2 * count > width), 0)
    is_title = header and (len(rows[0]) < width or filled[0] <= 1 < filled[header] == width)
    if is_title and (rows[0][0].strip() or not filled[0]):
        return f"has a title above its header: {advice(name, skipRows=numbered[header][0])}"
    return None
