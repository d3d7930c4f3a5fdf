"""The keys of a query's joins, as columns of its inputs."""

from collections.abc import Iterator
from typing import NamedTuple

from rowsift.sql.operators import SqlOperator

_KEPT_SIDES = {
    "ExistenceJoin": (0,),
    "FullOuter": (0, 1),
    "LeftAnti": (0,),
    "LeftOuter": (0,),
    "LeftSingle": (0,),
    "RightOuter": (1,),
}


class InputKey(NamedTuple):
    origin: int
    positions: tuple[int, ...]


class OptionalJoin(NamedTuple):
    own: InputKey
    """Of the rows that stay without a partner."""
    other: InputKey


def optional_joins(root: SqlOperator) -> Iterator[OptionalJoin]:
    """Those that keep rows without a partner, and compare two inputs' columns as they were read."""
    for join in root.walk():
        for side in _KEPT_SIDES.get(join.join_type.partition("(")[0], ()):
            owns, others = (
                _keys(join.children[n], [pair[n] for pair in join.equal_pairs])
                for n in (side, 1 - side)
            )
            yield from (OptionalJoin(a, b) for a in owns for b in others if a.origin != b.origin)


def multiplying_keys(root: SqlOperator) -> Iterator[InputKey]:
    """Those of which a second row gives each partner a second row too."""
    for join in (o for o in root.walk() if o.kind == "Join" and not o.seeks_partners):
        for side, child in enumerate(join.children):
            yield from _keys(child, [pair[side] for pair in join.equal_pairs])


def _keys(operator: SqlOperator, columns: list[int]) -> list[InputKey]:
    """Where all of these columns are copied from one input. A union has several."""
    if operator.origin is not None:
        positions = tuple(map(operator.output.index, columns))
        return [InputKey(operator.origin, positions)] if positions else []
    found = []
    for child in operator.children:
        below = [own for c in columns if (own := operator.copied_from(c, child)) is not None]
        found += _keys(child, below) if len(below) == len(columns) else []
    return found
