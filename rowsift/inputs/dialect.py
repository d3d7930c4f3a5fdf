"""How a CSV file was saved, judged from its first bytes. An option that the user set is kept."""

import codecs
import csv
import json
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory

from rowsift.core.errors import UsageError
from rowsift.inputs import header, quoting
from rowsift.inputs.options import advice, delimiter, encoding, is_on, names_encoding

HEAD_BYTES = 1 << 16

# From strict to lenient: titles mislead the second, and the bad records that we seek the first.
_SNIFFER_MODES = ("", ", ignore_errors = true", ", null_padding = true, strict_mode = false")
_SEP_LINE = re.compile(r'"?sep=(.)"?\1*', re.IGNORECASE)


@dataclass
class Dialect:
    found: dict[str, str] = field(default_factory=dict)
    """The options that Spark needs beyond the user's, spelled as in its manual."""
    above: int = 0
    """Lines to skip above the header."""
    below: int = 0
    """Lines of units to skip below it."""
    names: list[str] = field(default_factory=list)
    records: list[list[str]] = field(default_factory=list)

    def options(self, chosen: Mapping[str, str]) -> dict[str, str]:
        found = {key.lower(): value for key, value in self.found.items()}
        return {"header": "true", "inferschema": "true", **found, **chosen}


def sniff(name: str, path: str, data: bytes, chosen: Mapping[str, str]) -> Dialect:
    """`data` is the start of the file at `path`, which belongs to the input `name`."""
    dialect = Dialect(_encoding_options(name, path, data, chosen))
    dialect.above = int(chosen.get("skiprows", 0))
    lines = _lines(data, dialect.options(chosen))[dialect.above :]
    if "linesep" in chosen or not any(lines):
        return dialect
    if "sep" not in chosen and "delimiter" not in chosen:
        separator = _separator(lines) or ("\t" if ".tsv" in Path(path.lower()).suffixes else ",")
        dialect.found |= {"sep": separator} if separator != "," else {}
    options = dialect.options(chosen)
    dialect.found |= quoting.options_for(quoting.signs_in(lines, options), chosen)
    rows = _rows(lines, dialect.options(chosen))
    starts, table = list(rows), list(rows.values())
    if table and is_on(options, "header"):
        first = 0 if "skiprows" in chosen else header.position(table)
        starts, table = starts[first:], table[first:]
        if "header" not in chosen and header.is_record(table):
            raise UsageError(
                f"{path} seems to have no header: {advice(name, header='false')}, "
                f"or true if line {dialect.above + starts[0] + 1} does name the columns"
            )
        dialect.above += starts[0] if first else 0
        if "skiprows" not in chosen and header.has_units(table):
            dialect.above, dialect.below = starts[0], starts[1] - starts[0]
            del table[1]
        dialect.names = table.pop(0)
    if _is_padded(dialect.names, table):
        sides = ("ignoreLeadingWhiteSpace", "ignoreTrailingWhiteSpace")
        dialect.found |= {side: "true" for side in sides if side.lower() not in chosen}
    dialect.records = table
    return dialect


def _encoding_options(
    name: str, path: str, data: bytes, chosen: Mapping[str, str]
) -> dict[str, str]:
    """Unicode's encodings show in the first bytes. The others cannot be told apart."""
    unicode = json.detect_encoding(data).upper()
    if not unicode.startswith("UTF-8"):
        # Without multiLine, Spark would cut the lines at single bytes.
        if chosen.get("multiline", "true").lower() != "true":
            raise UsageError(f"{path} is in {unicode}: {advice(name, multiLine='true')}")
        found = {} if names_encoding(chosen) else {"encoding": re.sub("-(?=.E)", "", unicode)}
        return found | ({} if "multiline" in chosen else {"multiLine": "true"})
    try:
        if not names_encoding(chosen):
            codecs.getincrementaldecoder("utf-8")().decode(data)
    except UnicodeDecodeError:
        raise UsageError(not_utf8(name, path)) from None
    return {}


def not_utf8(name: str, path: str) -> str:
    return f"{path} is not UTF-8: if it is Latin-1, {advice(name, encoding='ISO-8859-1')}"


def _lines(data: bytes, options: Mapping[str, str]) -> list[str]:
    """The whole ones. Comments become blank."""
    text = data.decode(encoding(options), "replace").removeprefix("\ufeff")
    lines = re.split(r"\r\n?|\n", text)
    comment = options.get("comment") or ()
    whole = lines[:-1] if len(data) == HEAD_BYTES else lines
    return ["" if line.startswith(comment) else line for line in whole]


def _separator(lines: list[str]) -> str | None:
    """None for a file of one column."""
    if declared := _SEP_LINE.fullmatch(lines[0]):
        return declared[1]
    import duckdb

    lines = [line for line in lines if line.strip()]
    splits: dict[str, int] = {}
    settings: dict[str, str | bool | int | float | list[str]] = {"threads": 1}
    with TemporaryDirectory() as folder, duckdb.connect(config=settings) as database:
        sample = Path(folder, "sample.csv")
        sample.write_text("\n".join(lines) + "\n", "utf-8")
        for mode in _SNIFFER_MODES:
            with suppress(duckdb.Error):
                query = f"SELECT Delimiter, len(Columns) FROM sniff_csv(?{mode})"
                ((separator, columns),) = database.execute(query, [str(sample)]).fetchall()
                rows = _rows(lines, {"sep": separator}).values()
                split = sum(len(row) > 1 for row in rows)
                if columns > 1 and 2 * split > len(rows):
                    splits[separator] = split
    # Decimal commas split the records too, but not the header.
    return max(splits, key=splits.__getitem__, default=None)


def _rows(lines: list[str], options: Mapping[str, str]) -> dict[int, list[str]]:
    """The rows that are not blank, each by the number of lines above it."""
    quote = options.get("quote", '"')[:1] or "\0"
    rows, above = {}, 0
    with suppress(csv.Error, TypeError, ValueError):  # Spark takes separators that Python does not.
        reader = csv.reader(lines, delimiter=delimiter(options), quotechar=quote)
        for row in reader:
            if lines[above].strip():
                rows[above] = row
            above = reader.line_num
    return rows


def _is_padded(names: list[str], records: list[list[str]]) -> bool:
    """Spaces around a few values are those records' own fault, and no way of saving."""

    def padded(cells: list[str]) -> int:
        return sum(cell != cell.strip() for cell in cells)

    if padded(names) and 2 * padded(names) >= len(names) - 1:
        return True
    return any(padded(cells) > max(1, len(cells) / 2) for cells in header.columns(records))
