"""Notice a CSV file that Spark would misread in silence, and name the option that mends it.

A check keeps quiet once the user has set the option that it would name, to any value.
"""

import codecs
import csv
import re
import shlex
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cached_property

from pyspark.sql import SparkSession
from pyspark.sql import functions as F

from rowsift.core.errors import UsageError
from rowsift.inputs.linefinder import delimiter, encoding, is_on
from rowsift.inputs.streams import local_path, open_bytes
from rowsift.spark.catalyst import Files

COMMA_NUMBER = r"[-+]?(?:\d+|\d{1,3}(?:\.\d{3})+)(?:,\d+)?"
"""A number as it is written where the comma is the decimal mark."""

_HEAD_BYTES = 1 << 16
_HEAD_LINES = 200
_HEAD_FILES = 8
_SEPARATORS = {",": "commas", ";": "semicolons", "\t": "tabs", "|": "bars"}
_NUMBER = re.compile(r"[-+]?\d+([.,]\d+)?")


def advice(name: str, **options: object) -> str:
    values = {key: shlex.quote(str(value).replace("\t", "\\t")) for key, value in options.items()}
    return "pass " + " ".join(f"--option {name}.{key}={value}" for key, value in values.items())


def check_heads(
    spark: SparkSession,
    name: str,
    uris: Sequence[str],
    options: Mapping[str, str],
    chosen: Mapping[str, str],
) -> None:
    """`options` are those in force, and `chosen` those that the user set."""
    first: tuple[str, list[str]] | None = None
    for uri in uris[:_HEAD_FILES]:
        with open_bytes(spark, uri) as file:
            head = _Head(name, file.read(_HEAD_BYTES), options, chosen)
        if problem := head.problem():
            raise UsageError(f"{local_path(uri)} {problem}")
        if is_on(options, "header") and "enforceschema" not in chosen and head.header:
            first = first or (local_path(uri), head.header)
            if head.header != first[1]:
                hint = advice(name, enforceSchema="true")
                raise UsageError(
                    f"{local_path(uri)} has another header than {first[0]}: make it an input of "
                    f"its own, or to match columns by position, {hint}"
                )


def body_problem(spark: SparkSession, name: str, files: Files) -> str | None:
    """Scan the whole input for a misreading that the first lines do not show."""
    options, line = files.options, F.col("value")
    separator = re.escape(delimiter(options))
    doubts = {}
    if not _names_encoding(options):
        doubts[_not_utf8(name)] = ~F.is_valid_utf8(line)
    if "quote" not in options and "multiline" not in options:
        closed = f'"(?:\\\\"|""|[^"])*+"[^{separator}]*+|[^"{separator}][^{separator}]*+|'
        doubts[_line_breaks(name)] = line.rlike(
            f'^(?:(?:{closed}){separator})*+"(?:\\\\"|""|[^"])*+$'
        )
    if "quote" not in options and "escape" not in options:
        doubts[_doubled_quotes(name)] = line.rlike(f'(?:^|{separator})"[^"\\\\]*+""')
    if not doubts:
        return None
    problem = F.coalesce(*(F.when(test, F.lit(text)) for text, test in doubts.items()))
    same_files = spark.read.options(**file_choice(options)).text(files.paths)
    found = same_files.select("_metadata.file_path", problem.alias("problem")).dropna().first()
    return f"{local_path(found[0])} {found[1]}" if found else None


def file_choice(options: Mapping[str, str]) -> dict[str, str]:
    """The reader options that decide which files are read."""
    keys = ("modifiedafter", "modifiedbefore", "pathglobfilter", "recursivefilelookup")
    return {key: value for key, value in options.items() if key in keys}


def _names_encoding(options: Mapping[str, str]) -> bool:
    return "encoding" in options or "charset" in options


def _not_utf8(name: str) -> str:
    return f"is not UTF-8: if it is Latin-1, {advice(name, encoding='ISO-8859-1')}"


def _line_breaks(name: str) -> str:
    return f"has a line break inside quotes: {advice(name, multiLine='true')}"


def _doubled_quotes(name: str) -> str:
    return "doubles quotes inside quotes: " + advice(name, escape='"')


class _Head:
    """The start of one file."""

    def __init__(
        self, name: str, data: bytes, options: Mapping[str, str], chosen: Mapping[str, str]
    ) -> None:
        self._name, self._data, self._options, self._chosen = name, data, options, chosen
        self._separator = delimiter(options)

    def problem(self) -> str | None:
        if problem := self._encoding():
            return problem
        if not self._rows:
            return None
        layout = self._title, self._separators, self._padding, self._quotes
        checks = *layout, self._no_header, self._decimal_commas
        return next(filter(None, (check() for check in checks)), None)

    @property
    def header(self) -> list[str]:
        return [field.strip().lower() for field in self._rows[0]] if self._rows else []

    @cached_property
    def _lines(self) -> list[str]:
        text = self._data.decode(encoding(self._options), "replace").removeprefix("\ufeff")
        lines = re.split(r"\r\n?|\n", text)[: -1 if len(self._data) == _HEAD_BYTES else None]
        comment = self._options.get("comment") or ()
        lines = lines[int(self._options.get("skiprows", 0)) :][:_HEAD_LINES]
        return ["" if line.startswith(comment) else line for line in lines]

    @cached_property
    def _rows(self) -> list[list[str]]:
        is_plain = len(self._separator) == 1 and "linesep" not in self._options
        return list(self._table(self._separator).values()) if is_plain else []

    def _table(self, separator: str) -> dict[int, list[str]]:
        """The rows that are not blank, each by the number of lines above it."""
        quote = self._options.get("quote", '"')[:1] or "\0"
        rows, above = {}, 0
        with suppress(csv.Error, ValueError):
            lines = (line + "\n" for line in self._lines)
            reader = csv.reader(lines, delimiter=separator, quotechar=quote)
            for row in reader:
                if self._lines[above].strip():
                    rows[above] = row
                above = reader.line_num
        return rows

    def _width(self, separator: str) -> int:
        """The usual number of fields. In a tie, the first row's."""
        widths = Counter(map(len, self._table(separator).values()))
        return widths.most_common(1)[0][0] if widths else 0

    @cached_property
    def _likeliest_separator(self) -> str:
        if "sep" in self._chosen or "delimiter" in self._chosen:
            return self._separator

        def rows_that_agree(separator: str) -> int:
            width = self._width(separator)
            return sum(len(row) == width > 1 for row in self._table(separator).values())

        # Decimal commas split the rows too, but not the header.
        return max([self._separator, *_SEPARATORS], key=rows_that_agree)

    def _encoding(self) -> str | None:
        data, options = self._data, self._options
        is_utf16 = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) or b"\0" in data[:4]
        if is_utf16 and not (_names_encoding(options) and is_on(options, "multiline")):
            kind = "UTF-16" + ("BE" if data[0] == 0 else "LE" if data[1:2] == b"\0" else "")
            return f"is in UTF-16: {advice(self._name, encoding=kind, multiLine='true')}"
        try:
            if not _names_encoding(options):
                codecs.getincrementaldecoder("utf-8")().decode(data)
        except UnicodeDecodeError:
            return _not_utf8(self._name)
        return None

    def _title(self) -> str | None:
        if not is_on(self._options, "header") or "skiprows" in self._chosen:
            return None
        table = self._table(self._likeliest_separator)
        width, first = self._width(self._likeliest_separator), next(iter(table.values()))
        filled = {above: sum(bool(f.strip()) for f in row) for above, row in table.items()}
        is_short, is_sparse = len(first) < width, next(iter(filled.values())) <= 1
        # pandas leaves the name of its index empty.
        if not (is_short or is_sparse) or (any(first) and not first[0].strip()):
            return None
        for above, row in table.items():
            if len(row) == width and filled[above] > max(1, width // 2):
                if row is first or any(map(_NUMBER.fullmatch, row[:1])):
                    break
                return f"has a title above its header: {advice(self._name, skipRows=above)}"
        return None

    def _separators(self) -> str | None:
        likeliest = self._likeliest_separator
        if likeliest == self._separator or len(self._rows[0]) >= self._width(likeliest):
            return None
        return f"is separated by {_SEPARATORS[likeliest]}: {advice(self._name, sep=likeliest)}"

    def _padding(self) -> str | None:
        names = self._rows[0][1:]
        for side, strip in (("Leading", str.lstrip), ("Trailing", str.rstrip)):
            option = f"ignore{side}WhiteSpace"
            if option.lower() not in self._chosen and names and all(n != strip(n) for n in names):
                return f"has spaces around its fields: {advice(self._name, **{option: 'true'})}"
        return None

    def _quotes(self) -> str | None:
        """A quote that is never closed is a bad record, and no matter of reading."""
        if "quote" in self._chosen:
            return None
        is_closed = sum(line.count('"') for line in self._lines) % 2 == 0
        rows = self._rows if is_closed else self._rows[:-1]
        whole = [row for row in rows if len(row) == len(self._rows[0])]
        fields = [field for row in whole for field in row]
        if "multiline" not in self._chosen and any("\n" in field for field in fields):
            return _line_breaks(self._name)
        splits = re.compile(f'(?<!\\\\)".*{re.escape(self._separator)}', re.DOTALL)
        is_doubled = any('""' in line and '\\"' not in line for line in self._lines)
        if "escape" not in self._chosen and is_doubled and any(map(splits.search, fields)):
            return _doubled_quotes(self._name)
        return None

    def _no_header(self) -> str | None:
        columns = zip(*self._rows[:2], strict=False)
        numeric = [column for column in columns if _NUMBER.fullmatch(column[-1])]
        if "header" in self._chosen or not numeric:
            return None
        if not all(_NUMBER.fullmatch(column[0]) for column in numeric):
            return None
        return (
            f"seems to have no header: {advice(self._name, header='false')}, "
            "or true if its first line does name the columns"
        )

    def _decimal_commas(self) -> str | None:
        if {"locale", "schema", "inferschema"} & set(self._chosen):
            return None
        rows = [row for row in self._rows[1:] if len(row) == len(self._rows[0])]
        for column in zip(*rows, strict=True):
            values = [value for value in column if value]
            numbers = [value for value in values if re.fullmatch(COMMA_NUMBER, value)]
            marked = [number for number in numbers if "," in number]
            if self._separator != ";":  # Elsewhere, 1,200 has thousands, and a rare 1,5 is a slip.
                marked = [number for number in marked if not re.search(r",\d{3}$", number)]
                marked = marked if 2 * len(marked) > len(values) else []
            if marked and numbers == values:
                return (
                    f"has decimal commas, as in {marked[0]}: {advice(self._name, locale='de-DE')}, "
                    "or en-US to keep them as text"
                )
        return None
