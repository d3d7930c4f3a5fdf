"""The joins of a query that keep rows without a partner, and their keys in the inputs."""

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
    """Those whose keys are columns of two inputs, as they were read."""
    for join in root.walk():
        for side in _KEPT_SIDES.get(join.join_type.partition("(")[0], ()):
            owns, others = (
                _keys(join.children[n], [pair[n] for pair in join.equal_pairs])
                for n in (side, 1 - side)
            )
            yield from (OptionalJoin(a, b) for a in owns for b in others if a.origin != b.origin)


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
