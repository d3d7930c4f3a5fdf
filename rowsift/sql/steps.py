"""What becomes of a cause's records at each operator of a query."""

from collections.abc import Iterator
from itertools import islice

from pyspark.sql import DataFrame

from rowsift.core.backend import OperatorOutputs
from rowsift.core.report import STEP_VALUES
from rowsift.spark import settings
from rowsift.spark.catalyst import Node
from rowsift.sql.keys import WRAPPERS
from rowsift.sql.oracle import collected, shown

_MOST_OPERATORS = 24
_MOST_COLUMNS = 100
_MOST_HELD = 1_000
_UNCHANGING = WRAPPERS | {"LocalLimit", "Sort"}


def query_steps(result: DataFrame) -> Iterator[OperatorOutputs]:
    """`result` is the job's result on the cause."""
    spark = result.sparkSession
    # Each operator starts from the rows of the last, so that no plan grows long.
    held: dict[Node, Node] = {}

    def resumed(node: Node) -> Node:
        if node in held or node.origin is not None:
            return held.get(node, node)
        children = [resumed(child) for child in node.children]
        return node if children == node.children else node.over(*children)

    def rows(node: Node) -> Iterator[str]:
        with settings.using(spark, settings.TINY_QUERIES):
            own = resumed(node)
            own = held[node] = own.held(spark, _MOST_HELD) or own
            first = collected(own.frame(spark).limit(STEP_VALUES + 1))
        for row in first:
            values = islice(zip(row.__fields__, row, strict=True), _MOST_COLUMNS)
            yield ", ".join(f"{name}={shown(value)}" for name, value in values)

    downwards = reversed(list(_upwards(Node.of(result))))
    last = list(islice((node for node in downwards if not _only_renames(node)), _MOST_OPERATORS))
    for node in reversed(last):
        yield node.label(), rows(node)


def _upwards(node: Node) -> Iterator[Node]:
    if node.origin is None and node.origins:
        for child in node.children:
            yield from _upwards(child)
        yield node


def _only_renames(node: Node) -> bool:
    # A join without a condition is the first half of one that a filter completes.
    is_product = node.kind == "Join" and node.join_condition() is None
    return node.kind in _UNCHANGING or is_product or node.is_renaming()
