"""Turn a demand on a small table's rows into a list of their join keys.

Spark joins in the query's order, so it would take every sale through all joins before the one that
picks an item. A list of keys it carries to the large table's scan, and tests there first.
"""

from collections.abc import Iterator

from rowsift.spark import settings
from rowsift.sql.operators import TRANSPARENT, SqlOperator
from rowsift.sql.provenance import Demand
from rowsift.sql.query import Query

_MOST_KEYS = 400
"""Up to here, Spark compiles a list of whole numbers into a switch."""
_TINY_BYTES, _LARGE_BYTES, _TIMES_LARGER = 64 << 10, 8 << 20, 4
_KEPT_SIDES = {"Cross": (0, 1), "Inner": (0, 1), "RightOuter": (1,), "FullOuter": ()}
"""Those whose rows can be chosen ahead of the join. For other joins, it is the left side."""


def with_listed_keys(query: Query, plan: int, top: SqlOperator, demand: Demand) -> int:
    """`plan` gives the demanded rows of `top`, as will the result."""
    sizes = query.sizes
    largest = max((sizes[origin] for origin in top.origins), default=0)
    if largest < _LARGE_BYTES or not query.is_deterministic:
        return plan
    joined = {column for operator in top.walk() for column in operator.equated}
    found = [(sizes[min(part.origins)], part, own) for part, own in _demanded_tables(top, demand)]
    size = max((size for size, _, _ in found), default=0)
    # A tiny table is broadcast at once, but an aggregate below the join would see every row first.
    least = (
        0
        if _is_grouped_before_a_join(top, max(top.origins, key=sizes.__getitem__))
        else _TINY_BYTES
    )
    if not least < size <= largest // _TIMES_LARGER:
        return plan
    for part, own in ((part, own) for own_size, part, own in found if own_size == size):
        leaf = next(part.walk())
        keys = [c for c in leaf.output if c in joined and c in part.categories]
        reads = sum(o.output == leaf.output for o in query.root.walk() if not o.children)
        if keys and reads == 1 and joined.isdisjoint(own.columns):
            for column, codes in _keys(query, part, own, leaf.identifying(keys)).items():
                plan = query.plans.where_read(plan, column, codes)
    return plan


def _is_grouped_before_a_join(operator: SqlOperator, origin: int) -> bool:
    if operator.kind == "Join":
        return any(each.is_grouping and origin in each.origins for each in operator.walk())
    return any(_is_grouped_before_a_join(child, origin) for child in operator.children)


def _demanded_tables(operator: SqlOperator, demand: Demand) -> Iterator[tuple[SqlOperator, Demand]]:
    """Each filtered table of which only some rows can be part of the demanded ones."""
    if not demand.columns or not operator.origins:
        return
    if operator.is_one_table:
        yield operator, demand
        return
    children = operator.children
    if operator.kind == "Join":
        children = [children[side] for side in _KEPT_SIDES.get(operator.join_type, (0,))]
    elif operator.kind in ("Aggregate", "Window"):
        demand = demand.only({key: key for key in operator.keys})
    elif operator.kind == "Expand":
        demand = demand.without_nulls()
    elif operator.kind not in ("Filter", "Generate", "Project", "Union", *TRANSPARENT):
        return
    if operator.kind not in ("LocalLimit", "WindowGroupLimit"):
        for child in children:
            yield from _demanded_tables(child, demand.below(operator, child))


def _keys(query: Query, table: SqlOperator, demand: Demand, keys: list[int]) -> dict[int, set[int]]:
    """By column. Empty if they are too many."""
    name = table.number, demand
    if name not in query.listed_keys:
        query.meter.acted()
        with settings.using(query.spark, settings.NO_STAGES):
            plan = demand.applied(query, table.number)
            rows = query.plans.collect(plan, keys, (), (), (), _MOST_KEYS + 1)
        listed = Demand(tuple(keys), frozenset(tuple(codes) for codes, *_ in rows))
        query.listed_keys[name] = listed.by_column() if 0 < len(rows) <= _MOST_KEYS else {}
    return query.listed_keys[name]
