"""Signs that a CSV file quotes as spreadsheets do, which Spark's defaults misread in silence."""

import re
from collections.abc import Collection, Mapping

from pyspark.sql import SparkSession
from pyspark.sql import functions as F

from rowsift.inputs.options import delimiter, file_choice, names_encoding
from rowsift.inputs.streams import local_path
from rowsift.spark.catalyst import Files
from rowsift.spark.expressions import is_utf8

NOT_UTF8 = "not_utf8"
_NEEDED = {"doubles": '""', "backslash": '\\"'}
"""Text that a line with the sign has. It is found far sooner than the pattern."""


def signs_in(lines: list[str], options: Mapping[str, str]) -> set[str]:
    quoted = [line for line in lines if '"' in line]
    patterns = _patterns(options).items()
    return {sign for sign, pattern in patterns if any(map(re.compile(pattern).search, quoted))}


def signs_throughout(spark: SparkSession, files: Files) -> dict[str, str]:
    """Each sign with a file that shows it. This scan checks the encoding too."""
    options, line = files.options, F.col("value")
    tests = {
        sign: line.contains(_NEEDED.get(sign, '"')) & line.rlike(pattern)
        for sign, pattern in _patterns(options).items()
    }
    if not names_encoding(options):
        tests[NOT_UTF8] = ~is_utf8(line)
    if not tests:
        return {}
    lines = spark.read.options(**file_choice(options)).text(files.paths)
    uris = (F.min(F.when(test, F.col("_metadata.file_path"))) for test in tests.values())
    found = zip(tests, lines.select(*uris).collect()[0], strict=True)
    return {sign: local_path(uri) for sign, uri in found if uri}


def options_for(signs: Collection[str], options: Mapping[str, str]) -> dict[str, str]:
    """What the signs call for, of the options that are not set."""
    found = {}
    # A quote that is never closed is a bad record, and no matter of reading.
    if "opens" in signs and "closes" in signs and "multiline" not in options:
        found["multiLine"] = "true"
    if "doubles" in signs and "backslash" not in signs and "escape" not in options:
        found["escape"] = '"'
    return found


def _patterns(options: Mapping[str, str]) -> dict[str, str]:
    """In the syntax that Python and Java share."""
    if "quote" in options or "linesep" in options:
        return {}
    sep = re.escape(delimiter(options))
    inside = '(?:[^"\\\\]++|\\\\"?|"")'
    closed = f' *"{inside}*+"[^{sep}]*+|(?! *")[^{sep}]*+'
    return {
        "opens": f'^(?:(?:{closed}){sep})*+ *"{inside}*+$',
        "closes": f'^{inside}*+(?<!{sep})"(?:{sep}| *$)',
        "doubles": f'(?:^|{sep}) *"[^"]*+(?<!\\\\)""',
        "backslash": f'\\\\"(?!"|{sep}|$)',
    }
