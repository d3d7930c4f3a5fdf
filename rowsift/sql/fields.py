"""Find the fields of a culprit that a failure depends on, by putting ordinary values in them."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property

from rowsift.core.addresses import origin_of
from rowsift.core.backend import ConfirmedCause
from rowsift.core.failures import Outcome
from rowsift.core.fields import Field
from rowsift.core.subset import Subset
from rowsift.search import TooMany, bisect
from rowsift.spark.cells import Cell, HeldCells
from rowsift.sql.lineage import MOST_DERIVATIONS
from rowsift.sql.operators import LIMITS, SqlOperator
from rowsift.sql.ordinary import DONORS, FAR_OUT, Compared
from rowsift.sql.probes import LocalProbes
from rowsift.sql.query import Query

_ORDINARY = 48
_ENOUGH = 12
_PARTNERS = 2_000
_MOST_FIELDS = 4
_TRIED_ALONE = 12
_ONE_BY_ONE = 4
_FAR_LESS = 10
_MOST_TOGETHER = 1_000
_OWN_ELEMENTS, _OTHERS_ELEMENTS = 100_000, 16
_UNIQUE, _PARTNERED = "no two alike", "a key that has a partner"

Cures = Callable[[Sequence[Compared], int], bool]
"""Whether the failure goes once these cells have the values of their nth donors."""


@dataclass
class FieldSearch:
    query: Query
    probes: LocalProbes
    is_whole_job: bool
    """False if the plan may hold values that the job fetched, as constants."""
    _first: dict[tuple[int, int], Subset] = field(default_factory=dict)

    def fields(self, case: ConfirmedCause, twins: Subset) -> dict[int, list[Field]]:
        """`twins` are rows that share a join key which is otherwise unique."""
        found: dict[int, list[Field]] = {}
        for origin, leaf in self.query.leaves.items():
            if not (culprits := case.culprits.of_origin(origin)[:_MOST_TOGETHER]):
                continue
            self.query.hold(culprits)
            others = self._cells.rows(leaf.number, self._ordinary(origin, case), _OTHERS_ELEMENTS)
            own = self._cells.rows(leaf.number, culprits, _OWN_ELEMENTS)
            rows = [Compared(row, others) for row in own]
            is_twin = len(rows) > 1 and not culprits - twins
            if others and len(rows) > _ONE_BY_ONE:
                found |= self._of_many(case, rows)
            elif others:
                for row in rows:
                    marked = self._of_one(case, row, rows, is_twin)
                    if not case.failure.is_crash and _are_a_shared_key(marked, rows):
                        marked = [replace(key, ordinary=_UNIQUE) for key in marked]
                    found[row.address] = marked
        return found

    def _of_one(
        self, case: ConfirmedCause, row: Compared, rows: list[Compared], is_twin: bool
    ) -> list[Field]:
        values, choosing, joining = self._tiers(case, row)
        if (failing := case.failing) is None or not self._can_tell(case, failing):
            return _far_out(case, values)
        if is_twin:
            keys = _fields(joining, self._cures(case, failing, [row]))
            return [replace(key, ordinary=_UNIQUE) for key in keys]
        texts = [[part.cell.text for part in each.parts] for each in rows]
        if values and not case.failure.is_crash and len(rows) > 1 and texts[0] == texts[1]:
            return []  # A copy is at fault as a whole.
        if found := _fields(values, self._cures(case, failing, [row])):
            return found
        if values and (lineage := self._lineage(case, failing, row)):
            cures = self._cures(case, lineage, [row])
            if found := _fields([own for own in values if own.unusualness], cures):
                return found
        if found := self._beside_others(case, failing, row, rows):
            return found
        others = (o for o in self.query.leaves if o != origin_of(row.address) and joining)
        wider = sum((self._first_rows(o, _PARTNERS) for o in others), failing)
        failing = wider if len(wider) <= self.probes.limit and self._shows(case, wider) else failing
        cures = self._cures(case, failing, [row])
        if case.failure.is_crash:
            return _fields(choosing, cures) or _fields(joining, cures)
        found = _fields(_failing_alone(joining + choosing, row, cures), cures)
        inputs = set(map(origin_of, case.failing or ()))
        # Beside a text, others show how it should be spelt. A range of keys shows nothing.
        numbered = {own.cell.path for own in joining if own.cell.kind == "number"}
        if len(inputs) == len(rows) == 1 < len(self.query.leaves):
            found = [
                replace(own, ordinary=_PARTNERED) if own.path in numbered else own for own in found
            ]
        return found or _far_out(case, values)

    def _beside_others(
        self, case: ConfirmedCause, failing: Subset, row: Compared, rows: list[Compared]
    ) -> list[Field]:
        """Where each of a cause's culprits keeps it failing, the others are mended too."""
        mended = [cell for each in rows if each is not row for cell in self._tiers(case, each)[0]]
        cures = self._cures(case, failing, [row])
        if case.failure.is_crash or not mended or _mostly(cures, mended):
            return []
        unusual = [own for own in self._tiers(case, row)[0] if own.unusualness]
        return _fields(unusual, cures, mended)

    def _lineage(self, case: ConfirmedCause, failing: Subset, row: Compared) -> Subset | None:
        """All that feed the output. Among fewer, as in a ratio, an ordinary value may fail too."""
        wider = self.query.held - case.suspects + failing
        if case.failure.is_crash or len(wider) > _PARTNERS or not self._shows(case, wider):
            return None
        return None if self._shows(case, wider - Subset([row.address])) else wider

    def _of_many(self, case: ConfirmedCause, rows: list[Compared]) -> dict[int, list[Field]]:
        """Columns, mended in all of the rows at once."""
        values = self._tiers(case, rows[0])[0]
        if (failing := case.failing) is None or not self._can_tell(case, failing):
            return {row.address: _far_out(case, self._tiers(case, row)[0]) for row in rows}
        needed = _needed(values, self._cures(case, failing, rows))
        places = [rows[0].parts.index(column) for column in needed]
        return {row.address: [row.parts[n].as_field() for n in places] for row in rows}

    def _tiers(self, case: ConfirmedCause, row: Compared) -> tuple[list[Compared], ...]:
        """The columns that give values, that only choose or group rows, and that join them."""
        query, origin = self.query, origin_of(row.address)
        joining = query.positions_among(origin, self._read_by("Join"))
        if case.failure.is_crash:
            values = query.in_use[origin] - query.positions_among(origin, self._read_by("Filter"))
        else:
            values = query.positions_among(origin, query.tested)
        keys = query.root.behind(key for each in query.root.walk() for key in _group_keys(each))
        values -= query.positions_among(origin, keys)
        tiers = values - joining, query.in_use[origin] - values - joining, joining
        columns = list(zip(sorted(query.in_use[origin]), row.parts, strict=True))
        return tuple([column for n, column in columns if n in tier] for tier in tiers)

    def _read_by(self, kind: str) -> set[int]:
        root = self.query.root
        return root.behind(c for each in root.walk() if each.kind == kind for c in each.reads)

    def _cures(self, case: ConfirmedCause, failing: Subset, rows: Sequence[Compared]) -> Cures:
        """A cell of the first row stands for its column in the others."""
        failure = case.failure
        before = Outcome() if failure.is_crash else self._outcome(case, failing)
        leaf = self.query.leaves[origin_of(rows[0].address)].number
        seen: dict[tuple[object, ...], bool] = {}

        def grafts(cells: Sequence[Compared], turn: int) -> Iterator[tuple[Cell, Cell]]:
            for each in cells:
                yield each.cell, each.donor(turn)
                for n, row in enumerate(rows[1:], 1):
                    yield row.cell.parts[each.cell.place[1] - 1], each.donor(turn + n)

        def cures(cells: Sequence[Compared], turn: int) -> bool:
            if (key := (turn, *(each.cell.place for each in cells))) not in seen:
                with self._cells.grafted(leaf, grafts(cells, turn)):
                    after = self._outcome(case, failing)
                # A failure that moves to another key is not gone.
                is_fewer = failure.is_crash or after.failing < before.failing
                stays = after.crashed or (failure.is_distinct and failure.is_shown_by(after))
                seen[key] = is_fewer and not stays
            return seen[key]

        return cures

    def _can_tell(self, case: ConfirmedCause, failing: Subset) -> bool:
        """Not if the plan fails without the culprits too: their harm is then in its constants.

        No other value in a row changes those, while another key may hide the failure by chance.
        """
        if not self._shows(case, failing):
            return False
        return self.is_whole_job or not self._shows(case, failing - case.culprits)

    def _shows(self, case: ConfirmedCause, records: Subset) -> bool:
        is_few = len(records) <= self.probes.limit
        return is_few and case.failure.is_shown_by(self._outcome(case, records))

    def _outcome(self, case: ConfirmedCause, records: Subset) -> Outcome:
        return self.probes.outcome(records, frozenset([case.failure.identity]))

    def _ordinary(self, origin: int, case: ConfirmedCause) -> list[int]:
        """Rows of the lineage, unless they are few, or were kept for a crash or for their size."""
        held = self.query.held.of_origin(origin)
        near = held - case.suspects
        if case.failure.is_crash or len(near) < _ENOUGH or len(held) >= MOST_DERIVATIONS:
            near = self._first_rows(origin, _ORDINARY) - case.suspects
            if not near and len(case.suspects) >= _ORDINARY:
                near = (self.query.tables[origin].everything() - case.suspects)[:_ORDINARY]
                self.query.hold(near)
        return near.spread(_ORDINARY)

    def _first_rows(self, origin: int, count: int) -> Subset:
        if (origin, count) not in self._first:
            self._first[origin, count] = self.query.hold_first(origin, count)
        return self._first[origin, count]

    @cached_property
    def _cells(self) -> HeldCells:
        return HeldCells(self.query.plans)


def _group_keys(operator: SqlOperator) -> Iterable[int]:
    """A limit's keys only tell its rows again, and a grouping without a function has no others."""
    is_distinct = operator.kind == "Aggregate" and not {*operator.output} - {*operator.keys}
    return () if operator.kind in (*LIMITS, "Join") or is_distinct else operator.keys.values()


def _fields(
    cells: Sequence[Compared], cures: Cures, beside: Sequence[Compared] = ()
) -> list[Field]:
    """The deepest parts of these cells that cure, together with the cells `beside` them."""
    found: list[Field] = []

    def with_others(some: Sequence[Compared], turn: int) -> bool:
        return cures([*beside, *some], turn)

    for each in (needed := _needed(cells, with_others)):
        is_enough = len(needed) == 1 or _mostly(with_others, [each])
        others = [*beside, *(other for other in needed if other is not each and not is_enough)]
        if deeper := _fields(each.parts, cures, others):
            found += deeper
        else:
            turns = (turn for turn in range(DONORS) if cures([*others, each], turn))
            found.append(each.as_field(map(each.donor, turns)))
    return found


def _are_a_shared_key(marked: list[Field], rows: list[Compared]) -> bool:
    """Whether the culprits have the same unremarkable values there, and no two other rows do."""
    paths = {own.path for own in marked}
    columns = {n: own for n, own in enumerate(rows[0].parts) if own.cell.path in paths}
    own, others = (
        [tuple(cell.parts[n].text for n in columns) for cell in cells]
        for cells in ([row.cell for row in rows], rows[0].others)
    )
    is_plain = len(columns) == len(paths) and all(
        c.unusualness != FAR_OUT for c in columns.values()
    )
    return is_plain and len(own) > len({*own}) == 1 and len({*others}) == len(others)


def _failing_alone(columns: Sequence[Compared], row: Compared, cures: Cures) -> list[Compared]:
    """Any row drops out with another key or date. At fault is one that fails by itself."""
    return [own for own in columns if not _mostly(cures, [c for c in row.parts if c is not own])]


def _needed(cells: Sequence[Compared], cures: Cures) -> list[Compared]:
    """Those that each cure, of the most unusual that do. Failing that, a few that cure together."""
    cells = sorted((each for each in cells if each.others), key=lambda each: -each.unusualness)
    for level in dict.fromkeys(each.unusualness for each in cells):
        alike = [each for each in cells if each.unusualness == level]
        is_element = isinstance(alike[0].cell.path[-1], int)
        if len(alike) > (_MOST_FIELDS if is_element else _TRIED_ALONE):
            break
        if found := [each for each in alike if _mostly(cures, [each])]:
            farthest = max(each.distance for each in found)
            found = [each for each in found if each.distance >= farthest / _FAR_LESS]
            return found if len(found) <= _MOST_FIELDS else []
    if len(cells) > 1 and _mostly(cures, cells):
        with suppress(TooMany):
            return bisect(cells, lambda some: _mostly(cures, some), _MOST_FIELDS)
    return []


def _mostly(cures: Cures, cells: Sequence[Compared]) -> bool:
    """Whether most donors cure. One may be faulty itself, or cure by chance."""
    votes: list[bool] = []
    while cells and votes.count(True) <= DONORS // 2 and votes.count(False) < 2 + any(votes):
        votes.append(cures(cells, len(votes)))
    return votes.count(True) > DONORS // 2


def _far_out(case: ConfirmedCause, values: Sequence[Compared]) -> list[Field]:
    """Where no few rows show the failure: the one absurd number that reaches the oracle."""
    odd = [each for each in values if each.unusualness == FAR_OUT and each.cell.kind == "number"]
    return [odd[0].as_field()] if len(odd) == 1 and not case.failure.is_crash else []
