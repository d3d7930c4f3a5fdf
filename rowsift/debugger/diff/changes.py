"""What has changed in one input: its added, removed and updated records."""

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cached_property
from math import isfinite
from typing import Any, NamedTuple

from rowsift.core.fields import Path
from rowsift.core.subset import Subset
from rowsift.core.survey import InputSurvey, Values
from rowsift.debugger.pattern_samples import SAMPLED, PatternSampler
from rowsift.inputs.records import RecordSource
from rowsift.inputs.source import Source
from rowsift.inputs.table import TableSource
from rowsift.rdd import versions as lines
from rowsift.rdd.survey import LineSurvey
from rowsift.search.predicates import as_number
from rowsift.sql import versions as tables
from rowsift.sql.predicates import identifier as as_identifier
from rowsift.sql.survey import TableSurvey

_LOOKED_AT = 500
_UNIQUE = 0.9


class Change(NamedTuple):
    """The addresses of a record's versions. An added record has no old one."""

    old: int | None
    new: int | None

    @property
    def address(self) -> int:
        return (self.old or 0) if self.new is None else self.new


def addresses(changes: Iterable[Change]) -> Subset:
    return Subset([address for change in changes for address in change if address is not None])


class Versions:
    def __init__(self, before: Source, after: Source, in_use: set[int] | None) -> None:
        """`in_use` are the positions of the columns that the job reads, if they are known."""
        self.before, self.after, self._in_use = before, after, in_use
        self.samplers = {
            source.origin: PatternSampler(_survey(source, in_use if source is after else None))
            for source in (before, after)
        }
        self._values: dict[int, dict[str, str | None]] = {}

    @property
    def differing(self) -> Subset:
        return self._differences[0]

    def idle(self, changes: Sequence[Change], result: Any) -> set[Change]:
        """Those of which the filters of a query drop both versions."""
        after, dropped = self.after, Subset()
        for table in (self.before, after):
            if not (isinstance(table, TableSource) and isinstance(after, TableSource)):
                break
            own = addresses(changes).of_origin(table.origin)
            if own and table.frame.dtypes == after.frame.dtypes:
                rows = table.addressed_among(own)
                dropped += tables.filtered_out(result, after.origin, rows, own)
        return {change for change in changes if not addresses([change]) - dropped}

    @property
    def copies(self) -> Subset:
        """At least the added records that repeat others."""
        known = self._differences[1]
        return self._survey.later_copies(None).rows if known is None else known

    @cached_property
    def _differences(self) -> tuple[Subset, Subset | None]:
        """Where rows can be told apart, a column that the job does not read makes no difference."""
        before, after = self.before, self.after
        if isinstance(before, RecordSource) and isinstance(after, RecordSource):
            return lines.differing(before, after), None
        assert isinstance(before, TableSource) and isinstance(after, TableSource)
        tables.check_columns(before, after)
        names = after.frame.columns
        keys = {n for n, name in enumerate(names) if as_identifier(name) == self._identifier}
        if keys and self._in_use is not None:
            names = [names[position] for position in sorted(self._in_use | keys)]
        return tables.differing(before, after, names, has_identifier=bool(keys))

    def undoing(self, undone: Subset) -> Any:
        """The input for the job, with some of the changes taken back."""
        before, after = self.before, self.after
        if isinstance(before, RecordSource) and isinstance(after, RecordSource):
            return lines.between(before, after, undone)
        assert isinstance(before, TableSource) and isinstance(after, TableSource)
        return tables.between(before, after, undone)

    @cached_property
    def changes(self) -> list[Change]:
        """A removed and an added record with one identifier are an update."""
        key = self._identifier or ""
        removed, added = (self._read(source) for source in (self.before, self.after))
        counts = Counter(self._values[address].get(key) for address in (*removed, *added))
        old = {own: a for a in removed if (own := self._values[a].get(key)) and counts[own] == 2}
        changes = [Change(old.pop(self._values[a].get(key) or "", None), a) for a in added]
        return changes + [Change(a, None) for a in removed - addresses(changes)]

    def values(self, address: int | None) -> dict[str, str | None]:
        """Of a changed record, by attribute."""
        return {} if address is None else self._values[address]

    def updated(self, change: Change) -> list[str]:
        """The attributes that differ."""
        old, new = map(self.values, change)
        return [n for n in self._compared if old and new and not _is_same(old.get(n), new.get(n))]

    def path(self, name: str) -> Path:
        """Of the field that an attribute is, if it is one."""
        tested = self._survey.tested if isinstance(self._survey, TableSurvey) else []
        return next((each.path for each in tested if each.attribute.name == name), ())

    @cached_property
    def measures(self) -> list[str]:
        return [
            a.name
            for a in self._survey.attributes
            if a.kind == "number" and a.name in self._compared
        ]

    @cached_property
    def _compared(self) -> list[str]:
        names = [
            a.name
            for a in self._survey.attributes
            if a.kind != "file" and a.name != self._identifier
        ]
        if self._in_use is None or not isinstance(self._survey, TableSurvey):
            return names
        positions = {each.attribute.name: each.position for each in self._survey.tested}
        return [name for name in names if positions[name] in self._in_use]

    @cached_property
    def _identifier(self) -> str | None:
        """The first attribute whose values differ in nearly all records."""
        drawn = self.after.everything().sampled(SAMPLED)  # A pattern is learnt on the same.
        read = self.samplers[self.after.origin].values(drawn)
        rows = [read[address] for address in drawn.sampled(_LOOKED_AT) if address in read]
        for attribute, own in zip(self._survey.attributes, zip(*rows, strict=True), strict=False):
            is_whole = attribute.kind == "text" or not any("." in (value or ".") for value in own)
            if (
                attribute.kind in ("number", "text")
                and is_whole
                and len({*own}) >= _UNIQUE * len(own)
            ):
                return attribute.name
        return None

    @property
    def _survey(self) -> InputSurvey:
        return self.samplers[self.after.origin].survey

    def _read(self, source: Source) -> Subset:
        own, sampler = self.differing.of_origin(source.origin), self.samplers[source.origin]
        rows: dict[int, Values] = sampler.values(own)
        names: Sequence[str] = [attribute.name for attribute in sampler.survey.attributes]
        self._values |= {a: dict(zip(names, rows.get(a, ()), strict=False)) for a in own}
        return own


def number(text: str | None) -> float:
    """Zero for what is no number."""
    return own if isfinite(own := as_number(text)) else 0.0


def _is_same(old: str | None, new: str | None) -> bool:
    return old == new or as_number(old) == as_number(new)


def _survey(source: Source, in_use: set[int] | None) -> InputSurvey:
    if isinstance(source, TableSource):
        return TableSurvey(source, None, False, Subset(), in_use)
    assert isinstance(source, RecordSource)
    return LineSurvey(source, [], None, Subset())
