"""Carry a demand for some rows down a plan, as far as that takes no query."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from rowsift.sql.operators import LIMITS, ROW_WISE, TRANSPARENT, SqlOperator
from rowsift.sql.provenance import Block, Demand, Derivation
from rowsift.sql.query import Query
from rowsift.sql.sideways import with_listed_keys

_WITH_PARTNERS = 64
_PASSING = ROW_WISE | TRANSPARENT | LIMITS


class Wanted(NamedTuple):
    """Some rows of an operator."""

    operator: SqlOperator
    demand: Demand
    reader: SqlOperator | None = None
    """The grouping operator that they feed."""
    own: Demand | None = None
    """Below a window: those of them that the output is made of."""


def groups_behind(
    block: Block, rows: Sequence[Derivation], are_all: bool = True, own: Demand | None = None
) -> Iterator[Wanted]:
    """All members of the groups that these derivations draw on.

    Of a mere part of a block, only the first rows get their partners, so that these all fit in.
    """
    for place, group in enumerate(block.groups.values()):
        first = rows[:_WITH_PARTNERS] if group.seeks_partners and not are_all else rows
        keys = frozenset(key for row in first if (key := row.keys[place]) is not None)
        if keys and not group.is_idle:
            demand = Demand(tuple(group.keys.values()), keys)
            yield from _members(group, demand, own and block.own_members(group, own))


def _members(group: SqlOperator, demand: Demand, own: Demand | None = None) -> Iterator[Wanted]:
    own = own if own and set(own.columns) - set(demand.columns) else None
    return (Wanted(child, demand, group, own) for child in group.members if child.origins)


def blocks_at(query: Query, wanted: Wanted, unstable: set[int]) -> Iterator[Wanted]:
    """Where the demand names its groups already, go down to their members without a query.

    Adds to `unstable` the inputs of which taking a row out may bring others in.
    """
    operator, demand, reader, own = wanted
    own, passed, is_intact = own or demand, list[SqlOperator](), True
    while (demand := demand.past_constants(query, operator)).values and operator.kind in _PASSING:
        passed.append(operator)
        width, child = len(demand.columns), operator.children[0]
        demand, own = demand.below(operator, child), own.below(operator, child)
        operator, is_intact = child, is_intact and len(demand.columns) == width
    if not demand.values:
        return  # Such as a part of a union that is labelled otherwise.
    below: list[Wanted] = []
    if operator.kind == "Union" and all(map(_leads_to_groups, operator.children)):
        below = [Wanted(part, demand.below(operator, part), reader) for part in operator.children]
        below = below if is_intact else []
    elif operator.is_grouping and operator.origins:
        copied = demand.below(operator, operator.children[0])
        keys = copied.only({key: key for key in operator.keys.values()})
        is_intact &= len(keys.columns) == len(demand.columns)
        if is_intact or len(keys.columns) == len(operator.keys):
            own = own.below(operator, operator.children[0])
            below = list(_members(operator, keys, own if len(operator.children) == 1 else None))
            if operator.kind not in ("Aggregate", "Window"):
                unstable |= operator.origins
    limits = [n for n, each in enumerate(passed) if each.kind in LIMITS]
    if limits and not below and reader is None and _is_copied(wanted, passed[: limits[-1] + 1]):
        below = [_under(wanted, passed[: limits[-1] + 1])]
    # Rows that a limit cuts off matter to what is computed from the others.
    if limits and reader:
        unstable |= operator.origins
    if not below and wanted.operator.origins:
        yield wanted
    for each in below:
        yield from blocks_at(query, each, unstable)


def _leads_to_groups(operator: SqlOperator) -> bool:
    while operator.kind in _PASSING:
        operator = operator.children[0]
    return operator.is_grouping


def _under(wanted: Wanted, chain: Sequence[SqlOperator]) -> Wanted:
    demand = wanted.demand
    for operator in chain:
        demand = demand.below(operator, operator.children[0])
    return Wanted(chain[-1].children[0], demand, wanted.reader)


def _is_copied(wanted: Wanted, chain: Sequence[SqlOperator]) -> bool:
    return len(_under(wanted, chain).demand.columns) == len(wanted.demand.columns)


def only_outputs(query: Query, demand: Demand) -> int:
    """The query for these outputs alone. They are chosen ahead of a last limit, where Spark can
    push the choice to the scans. An output that the limit would cut is then still seen."""
    chain, operator = list[SqlOperator](), query.root
    while operator.kind in ROW_WISE | TRANSPARENT | {"GlobalLimit"}:
        chain.append(operator)
        operator = operator.children[0]
    while chain and chain[-1].kind not in ("GlobalLimit", "LocalLimit"):
        chain.pop()
    start = Wanted(query.root, demand)
    if not chain or not _is_copied(start, chain):
        chain = []
    top, below, *_ = _under(start, chain) if chain else start
    plan = with_listed_keys(query, below.applied(query, top.number), top, below)
    for operator in reversed(chain):
        plan = query.plans.carrying(operator.number, [plan])
    return plan
