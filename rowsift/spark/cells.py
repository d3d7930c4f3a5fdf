"""The values within the rows that the driver's JVM holds."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from rowsift.core.fields import MapKey, Path
from rowsift.spark import jvmcode
from rowsift.spark.plans import PlanTable

_PARTS_SHOWN = 4


@dataclass(frozen=True, eq=False)
class Cell:
    """A row, a column's value, or a part of one."""

    place: tuple[int, ...]
    """The row's address, then the ordinals that lead here."""
    path: Path
    kind: str
    """null, number, text, other, struct, array or map."""
    text: str
    parts: tuple[Cell, ...] = ()

    @property
    def number(self) -> float | None:
        return float(self.text) if self.kind == "number" else None


class HeldCells:
    def __init__(self, plans: PlanTable) -> None:
        self._cells = jvmcode.new("Cells", plans._rewriter)

    def rows(self, leaf: int, addresses: Iterable[int], most_elements: int) -> list[Cell]:
        """Their parts are the columns in use. Rows that are not held are left out."""
        listed = list(addresses)
        trees = json.loads(self._cells.described(leaf, ",".join(map(str, listed)), most_elements))
        rows = (_cell(tree, (address,), ()) for address, tree in zip(listed, trees, strict=True))
        return [Cell(row.place, (), "struct", "", row.parts[1:]) for row in rows if row.parts]

    @contextmanager
    def grafted(
        self, leaf: int, grafts: Iterable[tuple[Cell, Cell]], donors_leaf: int | None = None
    ) -> Iterator[None]:
        """Meanwhile, the first cell of each pair has the value of the second."""
        lines = (" ".join(",".join(map(str, cell.place)) for cell in pair) for pair in grafts)
        try:
            if text := "\n".join(lines):
                self._cells.graft(leaf, leaf if donors_leaf is None else donors_leaf, text)
            yield
        finally:
            self._cells.restore()


def _cell(tree: Any, place: tuple[int, ...], path: Path) -> Cell:
    kind, content = tree
    if isinstance(content, str):
        return Cell(place, path, kind, repr(content) if kind == "text" else content)
    parts = []
    for n, (label, part) in enumerate(content):
        step = MapKey(_cell(label, (), ()).text) if kind == "map" else n if label is None else label
        parts.append(_cell(part, (*place, n), (*path, step)))
    shown = [part.text for part in parts[:_PARTS_SHOWN]] + ["..."] * (len(parts) > _PARTS_SHOWN)
    text = ("[{}]" if kind == "array" else "{{{}}}").format(", ".join(shown))
    return Cell(place, path, kind, text, tuple(parts))
