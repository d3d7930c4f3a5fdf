"""What becomes of a cause's records at each operator of a query."""

from collections.abc import Iterator

from pyspark.sql import DataFrame

from rowsift.core.backend import OperatorOutputs
from rowsift.core.report import STEP_VALUES
from rowsift.spark import settings
from rowsift.spark.catalyst import Node
from rowsift.sql.keys import WRAPPERS
from rowsift.sql.oracle import collected, shown

_MOST_OPERATORS = 24
_UNCHANGING = WRAPPERS | {"LocalLimit", "Sort"}


def query_steps(result: DataFrame) -> Iterator[OperatorOutputs]:
    """`result` is the job's result on the cause."""
    spark = result.sparkSession

    def rows(node: Node) -> Iterator[str]:
        with settings.using(spark, settings.TINY_QUERIES):
            frame = node.frame(spark)
            first = collected(frame.limit(STEP_VALUES + 1))
        for row in first:
            yield ", ".join(f"{n}={shown(v)}" for n, v in zip(frame.columns, row, strict=True))

    operators = [node for node in _upwards(Node.of(result)) if not _only_renames(node)]
    for node in operators[-_MOST_OPERATORS:]:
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
