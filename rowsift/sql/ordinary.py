"""A value of a culprit, beside the values that ordinary rows have in its place."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from math import isfinite

from rowsift.core.fields import Field
from rowsift.search.ranking import oddness
from rowsift.spark.cells import Cell

DONORS = 5
COMMON, UNSEEN, FAR_OUT = range(3)

_MOST_OTHERS = 64
_EXAMPLES = 3


@dataclass(frozen=True, eq=False)
class Compared:
    cell: Cell
    others: Sequence[Cell]

    @property
    def address(self) -> int:
        return self.cell.place[0]

    @cached_property
    def parts(self) -> list[Compared]:
        theirs = [part for other in self.others for part in other.parts]
        spread = theirs[:: len(theirs) // _MOST_OTHERS + 1]
        if self.cell.kind == "array":
            return [Compared(own, spread or self._siblings(own)) for own in self.cell.parts]
        by_name: dict[object, list[Cell]] = {}
        for part in theirs:
            by_name.setdefault(part.path[-1], []).append(part)
        unnamed = spread if self.cell.kind == "map" else []
        return [Compared(own, by_name.get(own.path[-1], unnamed)) for own in self.cell.parts]

    def _siblings(self, own: Cell) -> list[Cell]:
        return [part for part in self.cell.parts[:_MOST_OTHERS] if part is not own]

    @cached_property
    def unusualness(self) -> int:
        cell, others = self.cell, self.others
        if cell.parts:
            return max(part.unusualness for part in self.parts)
        if cell.kind == "number":
            return FAR_OUT if self.distance > 1 else UNSEEN if self.distance else COMMON
        if any(other.text == cell.text for other in others):
            return COMMON
        return FAR_OUT if cell.kind == "null" else UNSEEN

    @cached_property
    def distance(self) -> float:
        """How far a number lies outside the others. Any other value that is not common has 1."""
        if self.cell.parts:
            return max(part.distance for part in self.parts)
        if self.cell.kind == "number":
            return oddness(self.cell.number, [other.number for other in self.others])
        return float(self.unusualness != COMMON)

    def donor(self, turn: int) -> Cell:
        return self._donors[turn % len(self._donors)]

    @cached_property
    def _donors(self) -> list[Cell]:
        """A null would cure nearly anything, so it is the last choice."""
        filled = [other for other in self.others if other.kind != "null"] or [*self.others]
        return [filled[n * len(filled) // DONORS] for n in range(DONORS)] if filled else [self.cell]

    def as_field(self, curing: Iterable[Cell] | None = None) -> Field:
        """`curing` are the donors with whose values the failure goes."""
        numbers = [o for o in self.others if o.number is not None and isfinite(o.number)]
        if numbers:
            numbers.sort(key=lambda other: other.number or 0)
            cut = len(numbers) // 20  # A few of the others may be faulty too.
            ordinary = " to ".join(dict.fromkeys([numbers[cut].text, numbers[-1 - cut].text]))
        else:
            texts = [*dict.fromkeys(d.text for d in (self._donors if curing is None else curing))]
            ordinary = ", ".join(texts[:_EXAMPLES])
        return Field(self.cell.path, self.cell.text, ordinary)
