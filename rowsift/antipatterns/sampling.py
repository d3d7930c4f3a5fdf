"""Cut a job's sources down to their first records, and put them back to read the real plan."""

from collections.abc import Iterator
from typing import Any

from pyspark.sql import DataFrame, SparkSession

from rowsift.spark.catalyst import Node
from rowsift.spark.classic import RDD, SparkContext

_CUT = "rowsift-sample"
_IN_MEMORY = {"CTERelationRef", "LocalRelation", "LogicalRDD"}
# A sample is not a round trip, so it is made with the method as it was before any watching.
_PARALLELIZE: Any = vars(SparkContext).get("parallelize")


def nodes(root: Node) -> Iterator[Node]:
    yield root
    for node in root.children + root.subqueries:
        yield from nodes(node)


def whole(frame: DataFrame) -> Node:
    """The plan that the job would have without sampling."""
    root = Node.of(frame)
    while heads := [(node, below) for node in nodes(root) if (below := node.beheaded())]:
        root = root.replacing(heads)
    return root


class Sampler:
    def __init__(self, spark: SparkSession, records: int) -> None:
        self._spark, self._records = spark, records
        self._long_leaves: list[tuple[Node, bool]] = []
        self._has_cut_rdd = False
        self._converted: list[DataFrame] = []

    def sample(self, data: Any) -> Any:
        if isinstance(data, DataFrame):
            root = whole(data)
            heads = [(leaf, leaf.head(self._records)) for leaf in _stored_leaves(root)]
            return root.replacing(heads).frame(self._spark) if heads else data
        first = data.take(self._records + 1)
        if len(first) <= self._records:
            return data
        self._has_cut_rdd = True
        return _PARALLELIZE(self._spark.sparkContext, first[:-1], 2).setName(_CUT)

    def note_conversion(self, frame: DataFrame) -> None:
        """Note that a DataFrame became an RDD, which the RDD's lineage does not show."""
        self._converted.append(frame)

    def is_cut(self, data: RDD[Any] | DataFrame) -> bool:
        """Whether it may be computed from less than all the records."""
        if isinstance(data, RDD):
            lineage = (data.toDebugString() or b"").decode()
            from_frame = "SQLExecutionRDD" in lineage
            return _CUT in lineage or (from_frame and any(map(self.is_cut, self._converted)))
        root = whole(data)
        leaves = _stored_leaves(root)
        if any(node.kind == "LogicalRDD" for node in nodes(root)):
            leaves += [leaf for frame in self._converted for leaf in _stored_leaves(whole(frame))]
            if self._has_cut_rdd:
                return True
        return any(map(self._is_long, leaves))

    def _is_long(self, leaf: Node) -> bool:
        for known, is_long in self._long_leaves:
            if known.reads_same_as(leaf):
                return is_long
        is_long = leaf.head(self._records + 1).frame(self._spark).count() > self._records
        self._long_leaves.append((leaf, is_long))
        return is_long


def _stored_leaves(root: Node) -> list[Node]:
    return [n for n in nodes(root) if not n.children and n.kind not in _IN_MEMORY and n.output]
