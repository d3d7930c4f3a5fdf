"""Rewrite one block of a plan to give each row once for every combination of rows that fed it.

A block is the joins and row-wise operators down to the inputs, or to grouping operators. Such a
derivation has the addresses of its input rows, and the keys of its groups.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from rowsift.core.subset import Subset
from rowsift.sql.operators import TRANSPARENT, SqlOperator
from rowsift.sql.query import Query

Codes = tuple[int, ...]
"""Values of any type, each as a number that is equal for equal values. Null is 0."""

Defers = Callable[[SqlOperator], bool]
"""Whether the partners that a join only looks for are left to a later block."""

_INNER = ("", "Cross", "Inner", "LeftSemi")
_OPTIONAL_SIDES = {"LeftOuter": (1,), "LeftSingle": (1,), "RightOuter": (0,), "FullOuter": (0, 1)}


class Demand(NamedTuple):
    """The rows that have one of these combinations of values. Without columns, all rows."""

    columns: tuple[int, ...] = ()
    values: frozenset[Codes] = frozenset([()])

    def only(self, renamed: dict[int, int | None]) -> Demand:
        """On the columns that have a new id."""
        places = {new: n for n, old in enumerate(self.columns) if (new := renamed.get(old))}
        values = frozenset(tuple(codes[n] for n in places.values()) for codes in self.values)
        return Demand(tuple(places), values)

    def below(self, operator: SqlOperator, child: SqlOperator) -> Demand:
        return self.only({column: operator.copied_from(column, child) for column in self.columns})

    def past_constants(self, query: Query, operator: SqlOperator) -> Demand:
        """Without the columns that an operator sets to literals, and the rows that these fail."""
        demand = self
        for column, read in operator.made:
            is_open = column in demand.columns and not read
            if is_open and (code := query.plans.constant(operator.number, column)) is not None:
                place = demand.columns.index(column)
                left = Demand(
                    demand.columns, frozenset(v for v in demand.values if v[place] == code)
                )
                demand = left.only({other: other for other in demand.columns if other != column})
        return demand

    def without_nulls(self) -> Demand:
        """Under a rollup, a null stands for any value."""
        return self.only({c: c for c, codes in self.by_column().items() if 0 not in codes})

    def by_column(self) -> dict[int, set[int]]:
        return {c: {codes[n] for codes in self.values} for n, c in enumerate(self.columns)}

    def applied(self, query: Query, plan: int) -> int:
        """Column by column, which Spark can push to the scans."""
        for column, codes in self.by_column().items():
            plan = query.plans.where(plan, column, codes)
        return plan


class Derivation(NamedTuple):
    columns: Codes
    measures: list[float | None]
    addresses: list[int | None]
    keys: list[Codes | None]
    """Both have None where an outer join or a union brings nothing."""
    is_own: bool = False
    """Whether the output is made of this row, where a window brings others along."""

    @property
    def present(self) -> list[int]:
        return [address for address in self.addresses if address is not None]


def records_in(derivations: Iterable[Derivation]) -> Subset:
    return Subset([a for row in derivations for a in row.addresses if a is not None])


class Block:
    def __init__(
        self, query: Query, top: SqlOperator, demand: Demand, defers: Defers = lambda _: False
    ) -> None:
        self._query, self.demand, self._defers = query, demand, defers
        self.inputs: dict[int, int] = {}
        """By slot, the origin of its input."""
        self.groups: dict[int, SqlOperator] = {}
        """By slot, the grouping operator whose key it has, or the join whose partners it defers."""
        self.leaves: list[SqlOperator] = []
        """Those of `inputs`."""
        self.sought: set[int] = set()
        """The slots of partners that a join only looks for. A second one changes nothing."""
        self._vetoing: list[int] = []
        """Those of them under an anti join."""
        self.only_loses_rows = True
        """Whether it has only inner joins, so that no rows give more derivations than all do."""
        self.plan = demand.applied(query, self._rewritten(top, demand))
        self._top = top
        self.unstable = set(_unstable(query.root, top, set(demand.columns)))
        """The inputs of which taking a row out may bring in rows that are in no derivation."""

    def collect(
        self,
        plan: int,
        limit: int,
        measures: Sequence[int] = (),
        by_size: bool = False,
        own: Demand | None = None,
    ) -> list[Derivation]:
        """Of `self.plan`, or a filter on it.

        Of too many rows, it keeps the `own`, and `by_size` those with the greatest measures.
        """
        query = self._query
        query.meter.acted()
        rows = query.plans.collect(
            plan,
            self.demand.columns,
            measures,
            self.inputs,
            self.groups,
            limit,
            by_size,
            last_with=self._vetoing,
            first_if=[query.plans.matching(own.by_column())] if own else [],
        )
        derivations = [
            Derivation(
                tuple(codes),
                numbers[: len(measures)],
                addresses,
                [key if key is None else (*key,) for key in keys],
                any(numbers[len(measures) :]),
            )
            for codes, numbers, addresses, keys in rows
        ]
        query.held += records_in(derivations)
        return derivations

    def own_members(self, group: SqlOperator, own: Demand) -> Demand | None:
        """What a demand on the block's rows says of the members of one of its groups."""
        return _carried(own, self._top, group.members[0]) if len(group.children) == 1 else None

    def drops(self, row: Derivation) -> bool:
        """Whether an anti join keeps the row from the output, while its partner is there."""
        pairs = zip(self.inputs, row.addresses, strict=True)
        return any(slot in self._vetoing and address is not None for slot, address in pairs)

    def _rewritten(self, operator: SqlOperator, demand: Demand) -> int:
        plans, slot = self._query.plans, len(self.inputs) + len(self.groups)
        if operator.origin is not None:
            self.inputs[slot] = operator.origin
            self.leaves.append(operator)
            return plans.input(operator.number, self._query.addressed(operator.origin), slot)
        if not any(child.origins for child in operator.children):
            return operator.number
        if operator.is_grouping:
            self.groups[slot], self.only_loses_rows = operator, False
            return plans.keyed(operator.number, operator.keys, slot)
        if operator.kind in TRANSPARENT:
            return self._rewritten(operator.children[0], demand)
        self.only_loses_rows &= operator.join_type in _INNER
        if operator.seeks_partners and operator.members[0].origins and self._defers(operator):
            return self._without_partners(operator)
        children = []
        for child in operator.children:
            earlier = set(self.inputs)
            children.append(self._child(operator, child, demand))
        if operator.seeks_partners:
            self.sought |= (partners := self.inputs.keys() - earlier)
            self._vetoing += partners if operator.join_type == "LeftAnti" else ()
        return plans.carrying(operator.number, children)

    def _without_partners(self, join: SqlOperator) -> int:
        """Each row once, with the key of its partners. Those that an anti join drops are kept."""
        plans, (left, right) = self._query.plans, join.children
        rows = self._rewritten(left, Demand())
        self.groups[slot := len(self.inputs) + len(self.groups)] = join
        rows = plans.keyed(rows, join.keys, slot)
        is_anti = join.join_type == "LeftAnti"
        return rows if is_anti else plans.carrying(join.number, [rows, right.number])

    def _child(self, operator: SqlOperator, child: SqlOperator, demand: Demand) -> int:
        if operator.kind != "Expand":
            is_alone = len(operator.children) == 1
            return self._rewritten(child, demand.below(operator, child) if is_alone else Demand())
        below = demand.without_nulls().below(operator, child)  # Spark pushes none through a rollup.
        return below.applied(self._query, self._rewritten(child, Demand()))


def _carried(demand: Demand, top: SqlOperator, target: SqlOperator) -> Demand | None:
    if top is target:
        return demand
    below = (_carried(demand.below(top, child), child, target) for child in top.children)
    return next(filter(None, below), None)


def _unstable(root: SqlOperator, operator: SqlOperator, choosing: set[int]) -> Iterator[int]:
    """`choosing` has the columns by which operators above, and the demand, choose rows."""
    if operator.is_grouping:
        is_clear = operator.kind in ("Aggregate", "Window")
        if not is_clear or operator.combined & root.behind(choosing):
            yield from operator.origins
        return
    if operator.join_type in _OPTIONAL_SIDES:
        # A row that loses its partner is then an output of its own, and changes no other.
        is_row_wise = not any(each.is_grouping or each.seeks_partners for each in root.walk())
        for side in (operator.children[n] for n in _OPTIONAL_SIDES[operator.join_type]):
            if not is_row_wise and not root.behind(choosing).isdisjoint(side.output):
                yield from side.origins
    elif operator.join_type not in _INNER:
        yield from operator.children[1].origins
    if operator.kind in ("Filter", "Generate", "Join"):
        choosing = choosing | operator.reads
    for child in operator.children:
        yield from _unstable(root, child, choosing)
