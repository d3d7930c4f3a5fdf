"""Which columns of its inputs a query can depend on."""

from collections.abc import Iterator

from rowsift.spark import catalyst
from rowsift.spark.catalyst import Node
from rowsift.sql.keys import ROW_FILTERS, WRAPPERS

_PASS_ON = ROW_FILTERS | WRAPPERS | {"Generate", "Join", "Window"}


def columns_in_use(node: Node, wanted: set[int] | None = None) -> Iterator[tuple[int, int]]:
    """(input, position) pairs, for a plan whose subqueries read no input.

    `wanted` has the ids of the node's columns that matter above it; None stands for all.
    """
    if node.origin is not None:
        for position, column in enumerate(node.output):
            if wanted is None or catalyst.id_of(column) in wanted:
                yield node.origin, position
        return
    if node.kind in ("Aggregate", "Project"):
        wanted = node.reads()
    elif wanted is not None:
        wanted = wanted | node.reads() if node.kind in _PASS_ON else None
    for child in node.children:
        yield from columns_in_use(child, wanted)
