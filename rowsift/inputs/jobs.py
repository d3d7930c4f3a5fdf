"""Turn a SQL query, or a DataFrame that exists already, into a function of its inputs."""

from collections.abc import Callable, Iterator, Mapping

from pyspark.sql import DataFrame, SparkSession

from rowsift.core.errors import UsageError
from rowsift.spark import catalyst
from rowsift.spark.catalyst import Node
from rowsift.spark.expressions import quoted


def from_sql(spark: SparkSession, query: str) -> Callable[..., DataFrame]:
    def job(**tables: DataFrame) -> DataFrame:
        with catalyst.views_restored(spark, hidden=tables):
            for name, frame in tables.items():
                if not isinstance(frame, DataFrame):
                    raise UsageError(f"a query reads tables, and input {name} is not one")
                frame.createTempView(quoted(name))
            return spark.sql(query)

    return job


def from_frame(frame: DataFrame) -> tuple[Callable[..., DataFrame], dict[str, DataFrame]]:
    """The inputs are the distinct leaves of its plan, named after their files if any."""
    spark, root = frame.sparkSession, Node.of(frame)
    inputs: dict[str, Node] = {}
    leaves: list[tuple[Node, str]] = []
    for leaf in root.leaves():
        name = next((name for name, seen in inputs.items() if leaf.reads_same_as(seen)), None)
        if name is None:
            name = stored.name if (stored := leaf.stored()) else ""
            if not name or name in inputs:
                name = f"{name or 'input'}{len(inputs) + 1}"
            inputs[name] = leaf
        leaves.append((leaf, name))

    def job(**tables: DataFrame) -> DataFrame:
        replacements = ((leaf, Node.of(tables[name]).in_place_of(leaf)) for leaf, name in leaves)
        return root.replacing(replacements).frame(spark)

    return job, {name: leaf.frame(spark) for name, leaf in inputs.items()}


def from_marked(frame: DataFrame, names: Mapping[int, str]) -> Callable[..., DataFrame]:
    """For a frame that a job has made of its inputs, which `names` has by their origins."""
    spark, root = frame.sparkSession, Node.of(frame)
    marked = [(node, names[origin]) for node, origin in _inputs_in(root)]

    def job(**tables: DataFrame) -> DataFrame:
        replacements = ((node, Node.of(tables[name]).in_place_of(node)) for node, name in marked)
        return root.replacing(replacements).frame(spark)

    return job


def _inputs_in(root: Node) -> Iterator[tuple[Node, int]]:
    for node in root.walk():
        if node.origin is not None:
            yield node, node.origin
        for subquery in node.subqueries:
            yield from _inputs_in(subquery)


def below_projections(frame: DataFrame) -> DataFrame:
    """The rows behind a count. A check may also look at just one, to tell whether there are any."""
    node = Node.of(frame)
    while node.kind in ("GlobalLimit", "LocalLimit", "Project", "Sort"):
        node = node.children[0]
    return node.frame(frame.sparkSession)


def unfiltered(frame: DataFrame, name: str) -> DataFrame | None:
    """If it ends in a filter: the rows before that, with the condition as a last column."""
    root = Node.of(frame)
    return root.as_column(name).frame(frame.sparkSession) if root.kind == "Filter" else None
