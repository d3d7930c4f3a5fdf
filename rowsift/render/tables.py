"""A cause's records as tables, one for each input, with the fields at fault marked."""

import json
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any, NamedTuple

from rowsift.core.fields import Field, Path
from rowsift.core.report import Cause, Record
from rowsift.render import wording
from rowsift.render.wording import clipped

_CELL, _MARKED_CELL = 28, 60
_GAP = 2


class ShownCell(NamedTuple):
    text: str
    remark: str | None = None
    """For a marked cell: what is ordinary there, or what was there before."""


class RecordRow(NamedTuple):
    record: Record
    cells: list[ShownCell]


class RecordTable(NamedTuple):
    columns: list[str]
    """Empty for lines of text, which have one cell each."""
    rows: list[RecordRow]
    left_out: int = 0
    """How many columns there was no room for."""


class _Number(str):
    """As it was written."""


def tables(cause: Cause, most_records: int, width: int) -> Iterator[RecordTable]:
    """`width` is the characters that the cells of a row may take."""
    records = wording.culprits_first(cause, most_records)
    inputs = list(dict.fromkeys(record.input for record in records))
    records.sort(key=lambda record: inputs.index(record.input))
    for _, group in groupby(records, lambda record: record.input):
        own = list(group)
        if all(record.row for record in own):
            yield _table(own, width, "before" if cause.movement else "ordinary")
        else:
            yield RecordTable([], [RecordRow(r, [ShownCell(clipped(r.text))]) for r in own])


def hides_text(record: Record) -> bool:
    """Whether the table may not show what is in the file: a reader makes nulls of bad values."""
    has_nulls = any(own.value == "null" for own in record.marked)
    is_text = record.row is not None and record.text != record.row
    return is_text and record.role != "witness" and (has_nulls or not record.marked)


def _table(records: Sequence[Record], width: int, usual: str) -> RecordTable:
    rows = [json.loads(r.row or "", parse_float=_Number, parse_int=_Number) for r in records]
    marked = {own.path: own.name for record in records for own in record.marked}
    columns: dict[Path, str] = {}
    for name in rows[0]:
        columns |= {p: text for p, text in marked.items() if p[0] == name} or {(name,): name}
    cells = {
        path: [_cell(row, path, r.marked, usual) for r, row in zip(records, rows, strict=True)]
        for path in columns
    }
    names = {
        p: clipped(name, _MARKED_CELL if p in marked else _CELL) for p, name in columns.items()
    }
    kept: set[Path] = set()
    for path in sorted(columns, key=lambda path: path not in marked):
        width -= max(len(names[path]), *(len(cell.text) for cell in cells[path])) + _GAP
        if path not in marked and kept and width < 0:
            break
        kept.add(path)
    shown = [path for path in columns if path in kept]
    listed = [RecordRow(r, [cells[path][n] for path in shown]) for n, r in enumerate(records)]
    return RecordTable([names[path] for path in shown], listed, len(columns) - len(shown))


def _cell(row: Any, path: Path, marked: Sequence[Field], usual: str) -> ShownCell:
    if own := next((own for own in marked if own.path == path), None):
        remark = own.ordinary and f"{usual}: {clipped(own.ordinary, 2 * _MARKED_CELL)}"
        return ShownCell(clipped(own.value, _MARKED_CELL), remark)
    for step in path:
        key = step if isinstance(step, str | int) else step.text.strip("'\"")
        try:
            row = row[key]
        except (LookupError, TypeError):
            return ShownCell("")
    return ShownCell(clipped(_text(row), _CELL))


def _text(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{name}: {_text(part)}" for name, part in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(_text, value[:_CELL])) + "]"
    if isinstance(value, str):
        is_plain = value == value.strip() and value not in ("", "null")
        return value if is_plain else repr(value)
    return json.dumps(value)
