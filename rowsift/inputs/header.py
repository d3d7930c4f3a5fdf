"""Find the header among the first rows of a table. In doubt a row is a record, and is kept."""

import re
from itertools import takewhile, zip_longest
from statistics import median_high

Row = list[str]

_VALUE = re.compile(r"[-+]?\.?\d[\d.,:/ TeE+-]*")
"""A number, a date or a time."""
_UNIT = re.compile(r"[(\[].+[)\]]|\D{1,3}|\D{1,3}/\D{1,3}")
_NOTHING = {"-", "?", "n/a", "na", "nan", "nil", "inf"}


def columns(rows: list[Row]) -> list[list[str]]:
    """The cells of each column that are not empty."""
    return [[cell for cell in cells if cell] for cells in zip_longest(*rows, fillvalue="")]


def position(rows: list[Row]) -> int:
    """How many rows of titles, remarks and group names stand above the header."""
    usual = median_high(map(_filled, rows))
    width = median_high(map(len, rows))

    def is_title(row: Row) -> bool:
        is_remark = row[0].startswith("#") and len(row) < width
        return is_remark or (_filled(row) <= 1 < usual and not _has_index(row))

    first = len(list(takewhile(is_title, rows)))
    if first == len(rows):
        return 0
    typed = _typed(rows[first + 1 :])

    def is_text(row: Row) -> bool:
        return 2 * _filled(row) <= usual or not _values(row) & typed

    if not typed or _has_index(rows[first]):
        return first
    # Of the rows above the first record, the header tells the most columns apart.
    names = [len(set(map(str.strip, row)) - {""}) for row in takewhile(is_text, rows[first:])]
    return first + names.index(max(names)) if names else first


def is_record(rows: list[Row]) -> bool:
    """Whether the first row has numbers wherever the rows below it do."""
    typed = _typed(rows[1:])
    return bool(typed) and typed <= _values(rows[0])


def has_units(rows: list[Row]) -> bool:
    """Whether the row below the header only gives the units of the numbers."""
    typed = _typed(rows[2:])
    if not typed:
        return False
    cells = {n: cell.strip() for n, cell in enumerate(rows[1]) if cell.strip()}
    if not cells or not all(
        _UNIT.fullmatch(c) and c.lower() not in _NOTHING for c in cells.values()
    ):
        return False
    # With nothing but numbers in the table, a few letters may as well be a bad record.
    has_text = any(n not in typed and values for n, values in enumerate(columns(rows[2:])))
    in_brackets = all(re.match(r"[(\[]\D", cell) for cell in cells.values())
    return cells.keys() <= typed and (has_text or in_brackets)


def _filled(row: Row) -> int:
    return sum(bool(cell.strip()) for cell in row)


def _has_index(row: Row) -> bool:
    """pandas leaves the name of its index empty."""
    return not row[0] and len(row) > 1 and len(set(row)) == len(row)


def _values(row: Row) -> set[int]:
    return {n for n, cell in enumerate(row) if _VALUE.fullmatch(cell.strip())}


def _typed(rows: list[Row]) -> set[int]:
    """The columns that hold mostly numbers or dates."""
    by_column = enumerate(columns(rows))
    return {n for n, cells in by_column if cells and 2 * len(_values(cells)) >= len(cells)}
