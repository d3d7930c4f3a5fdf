"""Every private call that we make on Spark SQL. Plans and expressions are opaque JVM objects."""

from __future__ import annotations

import json
import posixpath
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cache, cached_property
from pathlib import PurePosixPath
from typing import Any, NamedTuple

from pyspark.sql import DataFrame, SparkSession

from rowsift.spark import bridge, jvmcode
from rowsift.spark.classic import SparkContext
from rowsift.spark.errors import PrivateCallFailed

Expression = Any

INPUT_MARK = "rowsift_input_"
_STORED = "Logical.*|HiveTable.*|DataSourceV2.*"
_PLANS = "catalyst.plans.logical."
_EXPRESSIONS = "catalyst.expressions."


def _sql(name: str) -> Any:
    return bridge.java(f"org.apache.spark.sql.{name}")


@cache
def _static(owner: Any, name: str) -> Any:
    """Py4J asks the JVM again at every mention of a class or a static method."""
    return getattr(owner, name)


def _python_utils() -> Any:
    return bridge.java("org.apache.spark.api.python.PythonUtils")


def _seq(items: Iterable[Any]) -> Any:
    return _static(_python_utils(), "toList")(list(items))


def _option(value: Any) -> Any:
    return _static(_static(SparkContext._jvm, "scala.Option"), "apply")(value)


@cache
def _empties(jvm: Any) -> tuple[Any, Any]:
    return _seq([]), _option(None)


@cache
def _inlining(jvm: Any) -> Any:
    """The rule that puts each common table expression in the place of its name."""
    return bridge.made("org.apache.spark.sql.catalyst.optimizer.InlineCTE", True)


def listed(seq: Any) -> list[Any]:
    return [seq.apply(position) for position in range(seq.size())]


def alias(expression: Expression, name: str, like: Expression = None) -> Expression:
    """A named expression: a new column, or with `like`, one that takes that column's place."""
    identity = like.exprId() if like else _sql(_EXPRESSIONS + "NamedExpression").newExprId()
    nothing, none = _empties(SparkContext._jvm)
    return _sql(_EXPRESSIONS + "Alias")(expression, name, identity, nothing, none, nothing)


def name_of(named: Expression) -> str:
    return str(named.name())


def id_of(named: Expression) -> int:
    return int(named.exprId().id())


def reads(expression: Expression) -> set[int]:
    """The ids of the columns that an expression or a plan node refers to."""
    listing = expression.references().toSeq().mkString("\n") + "\n"
    return {int(number) for number in re.findall(r"#(\d+)L?\n", listing)}


def aggregated(expression: Expression) -> list[Expression] | None:
    """The arguments of the aggregate functions in an expression, or None if it has none."""
    if expression.nodeName() == "AggregateExpression":
        return listed(expression.aggregateFunction().children())
    found = [aggregated(child) for child in listed(expression.children())]
    if all(arguments is None for arguments in found):
        return None
    return [argument for arguments in found for argument in arguments or ()]


class Files(NamedTuple):
    format: str
    paths: list[str]
    options: dict[str, str]


class Stored(NamedTuple):
    name: str
    location: str


class Node:
    """An operator of an analysed plan. Methods that change it return a new one."""

    def __init__(self, plan: Any) -> None:
        self._plan = plan

    @staticmethod
    def of(frame: DataFrame) -> Node:
        plan = frame._jdf.queryExecution().analyzed()
        return Node(_inlining(SparkContext._jvm).apply(plan))

    def frame(self, spark: SparkSession) -> DataFrame:
        return DataFrame(_sql("classic.Dataset").ofRows(spark._jsparkSession, self._plan), spark)

    @cached_property
    def kind(self) -> str:
        """The operator's class, or "Input"."""
        return self._class_name if self.origin is None else "Input"

    @cached_property
    def _class_name(self) -> str:
        return str(self._plan.nodeName())

    @cached_property
    def children(self) -> list[Node]:
        return [Node(child) for child in listed(self._plan.children())]

    @cached_property
    def output(self) -> list[Expression]:
        return listed(self._plan.output())

    @cached_property
    def origin(self) -> int | None:
        """Which input this is, if it is one."""
        condition = self._plan.condition().toString() if self._class_name == "Filter" else ""
        marked = re.fullmatch(rf"isnotnull\({INPUT_MARK}(\d+)\)", condition)
        return int(marked[1]) if marked else None

    @cached_property
    def subqueries(self) -> list[Node]:
        return [Node(plan) for plan in listed(self._plan.subqueries())]

    @cached_property
    def origins(self) -> frozenset[int]:
        if self.origin is not None:
            return frozenset([self.origin])
        return frozenset().union(*(node.origins for node in self.children + self.subqueries))

    def walk(self) -> Iterator[Node]:
        """This node and those below it, down to the inputs, parents first."""
        yield self
        for child in self.children if self.origin is None else ():
            yield from child.walk()

    def leaves(self) -> Iterator[Node]:
        for node in self.walk():
            for subquery in node.subqueries:
                yield from subquery.leaves()
            if not node.children and node.output:
                yield node

    def reads_an_input(self) -> bool:
        return bool(jvmcode.trees().hasMark(self._plan, INPUT_MARK))

    def stored_leaves(self) -> list[Node]:
        """The leaves that read something, apart from the inputs. It takes few calls to the JVM."""
        try:
            found = jvmcode.trees().leavesOutside(self._plan, INPUT_MARK, _STORED)
        except PrivateCallFailed:  # A black box needs them too.
            return [leaf for leaf in self.leaves() if re.fullmatch(_STORED, leaf.kind)]
        return [Node(leaf) for leaf in found]

    def data_leaves(self) -> list[Node]:
        """Those, and the leaves that hold their rows themselves."""
        held = bridge.find(self._plan, f"sql.{_PLANS}LocalRelation")
        return self.stored_leaves() + [Node(leaf) for leaf in held if leaf.output().nonEmpty()]

    def stored(self) -> Stored | None:
        """What a leaf reads, if that is files, a catalog's table or a database's."""
        plan, files = self._plan, self.files()
        if self.kind == "LogicalRelation" and plan.catalogTable().isDefined():
            table = plan.catalogTable().get()
        elif self.kind == "HiveTableRelation":
            table = plan.tableMeta()
        elif files is not None:
            path = next(iter(files.paths), None)
            shared = PurePosixPath(posixpath.commonpath(files.paths) if path else "")
            return Stored(shared.name.partition(".")[0] or "files", path) if path else None
        elif self.kind in ("DataSourceV2Relation", "LogicalRelation"):
            label = str(
                plan.name() if self.kind != "LogicalRelation" else plan.relation().toString()
            )
            name = re.fullmatch(r"JDBCRelation\(([\w.]+)\).*|([\w.]+)", label)
            return Stored((name[1] or name[2]).rpartition(".")[2] if name else "table", label)
        else:
            return None
        return Stored(table.identifier().table(), table.storage().locationUri().toString())

    def reads_same_as(self, other: Node) -> bool:
        return bool(self._plan.sameResult(other._plan))

    def label(self) -> str:
        return re.sub(r"#\d+L?", "", self._plan.simpleString(8))

    def reads(self) -> set[int]:
        return reads(self._plan)

    def may_be_random(self) -> bool:
        """Python's functions count, since Spark cannot tell what they do."""
        return not self.is_deterministic() or self.calls_python()

    def changeable_positions(self) -> set[int]:
        """Those of the columns that are made from the time or from chance."""
        try:
            return set(json.loads(jvmcode.trees().changeablePositions(self._plan)))
        except PrivateCallFailed:  # A black box needs them too, and most queries have none.
            has_time = self._plan.containsPattern(_sql("catalyst.trees.TreePattern").CURRENT_LIKE())
            if has_time or not self.is_deterministic():
                raise
        return set()

    def calls_python(self) -> bool:
        return bool(self._plan.containsPattern(_sql("catalyst.trees.TreePattern").PYTHON_UDF()))

    def most_rows(self) -> int | None:
        """A bound that holds for any input, as after a limit or a global aggregate."""
        bound = self._plan.maxRows()
        return int(bound.get()) if bound.isDefined() else None

    def head(self, rows: int) -> Node:
        """The first rows, read by one task. No filter is pushed below it."""
        literal, whole = _sql(_EXPRESSIONS + "Literal"), _sql("types.DataTypes").IntegerType
        # Nobody writes a limit so, which lets `beheaded` know it in any copy of the plan.
        limit = _sql(_EXPRESSIONS + "BitwiseOr")(literal(rows, whole), literal(0, whole))
        single = _sql(_PLANS + "Repartition")(1, False, self._plan)
        return Node(_sql(_PLANS + "GlobalLimit")(limit, _sql(_PLANS + "LocalLimit")(limit, single)))

    def beheaded(self) -> Node | None:
        """What this node is the `head` of, if it is one."""
        if self.kind != "GlobalLimit" or self._plan.limitExpr().nodeName() != "BitwiseOr":
            return None
        return self.children[0].children[0].children[0]

    def is_renaming(self) -> bool:
        """Whether this is a projection that computes nothing."""
        if self.kind != "Project":
            return False
        return bool(jvmcode.trees().onlyRenames(self._plan))

    def held(self, spark: SparkSession, limit: int) -> Node | None:
        """The same rows, computed now and kept on the driver. None if there are more."""
        rows = jvmcode.trees().held(self.frame(spark)._jdf, limit)
        return None if rows is None else Node(rows)

    def is_deterministic(self) -> bool:
        return bool(self._plan.deterministic())

    @cached_property
    def computed(self) -> list[Expression]:
        """The named expressions of a Project, an Aggregate or a Window."""
        field = {"Project": "projectList", "Aggregate": "aggregateExpressions"}
        return listed(getattr(self._plan, field.get(self.kind, "windowExpressions"))())

    @cached_property
    def grouping(self) -> list[Expression] | None:
        """What brings rows together, for an operator that looks at whole groups."""
        field = {
            "Aggregate": "groupingExpressions",
            "Deduplicate": "keys",
            "FlatMapGroupsInArrow": "groupingAttributes",
            "FlatMapGroupsInPandas": "groupingAttributes",
            "Window": "partitionSpec",
        }.get(self.kind)
        return None if field is None else listed(getattr(self._plan, field)())

    def files(self) -> Files | None:
        """What a leaf reads, if it is a plain scan of files."""
        if self.kind != "LogicalRelation":
            return None
        relation = self._plan.relation()
        if relation.getClass().getSimpleName() != "HadoopFsRelation":
            return None
        options = {pair._1().lower(): pair._2() for pair in listed(relation.options().toSeq())}
        options.pop("path", None)
        paths = [path.toString() for path in listed(relation.location().rootPaths())]
        return Files(relation.fileFormat().toString().lower(), paths, options)

    def streamed_files(self) -> Files | None:
        """What a leaf reads, if it is a stream of a source that a batch may read too."""
        if self.kind != "StreamingRelation":
            return None
        source = self._plan.dataSource()
        options = {k.lower(): v for k, v in bridge.python_dict(source.options()).items()}
        path = options.pop("path", None)
        return Files(source.className().lower(), [path], options) if path else None

    def over(self, *children: Node) -> Node:
        return Node(self._plan.withNewChildren(_seq(child._plan for child in children)))

    def replacing(self, replacements: Iterable[tuple[Node, Node]]) -> Node:
        # A Scala map is a partial function, which is what a rule must be.
        rule = _python_utils().toScalaMap({old._plan: new._plan for old, new in replacements})
        return Node(self._plan.transformUpWithSubqueries(rule))

    def project(self, expressions: Iterable[Expression]) -> Node:
        return Node(_sql(_PLANS + "Project")(_seq(expressions), self._plan))

    def as_column(self, name: str) -> Node:
        """A filter's condition as a column of all the rows that it tests."""
        rows = self.children[0]
        marked = rows.project([*rows.output, alias(self._plan.condition(), name)])
        marked._plan.copyTagsFrom(self._plan)
        return marked

    def in_place_of(self, other: Node, *extra: Expression) -> Node:
        """This node's first columns under the identities of the other's."""
        pairs = zip(self.output, other.output, strict=False)
        return self.project([*(alias(own, name_of(old), old) for own, old in pairs), *extra])

    def size_in_bytes(self) -> int:
        return int(str(self._plan.stats().sizeInBytes()))

    def join_condition(self) -> Expression:
        condition = self._plan.condition()
        return condition.get() if condition.isDefined() else None


def mark(frame: DataFrame, origin: int) -> DataFrame:
    """The frame, recognisable as an input in the plan of whatever is made from it.

    The mark is a filter that keeps all. An alias would show in the names of columns and in
    messages, and would hide `_metadata`.
    """
    return frame.filter(f"'{INPUT_MARK}{origin}' IS NOT NULL")


def as_deterministic(frame: DataFrame) -> DataFrame:
    """Spark takes numbered rows for random, unless it cannot see their plan, or prune that."""
    if Node.of(frame).is_deterministic():
        return frame
    rows, spark = frame._jdf.queryExecution().toRdd(), frame.sparkSession
    same = spark._jsparkSession.internalCreateDataFrame(rows, frame._jdf.schema(), False)
    return DataFrame(same, spark)


def partition_columns(scan: DataFrame) -> list[str]:
    """Those columns of a scan of files that come from the names of their folders."""
    return list(scan._jdf.queryExecution().analyzed().relation().partitionSchema().fieldNames())


def compute_all(frame: DataFrame) -> None:
    """Compute every column of every row, and keep nothing."""
    frame._jdf.write().format("noop").mode("overwrite").save()


class HeldRows:
    """Rows in the driver's JVM, where their types need no translation."""

    def __init__(self, frame: DataFrame) -> None:
        self._spark, self._schema = frame.sparkSession, frame._jdf.schema()
        self._rows = frame._jdf.collectAsList()

    @cached_property
    def frame(self) -> DataFrame:
        # From an RDD: on a local relation, Spark would compute columns that the job never uses.
        rdd = self._spark.sparkContext._jsc.parallelize(self._rows, 1)
        rows = self._spark._jsparkSession.createDataFrame(rdd, self._schema)
        return DataFrame(rows, self._spark).coalesce(1)

    def local(self) -> DataFrame:
        """Spark filters and projects this frame while planning, without a job."""
        rows = self._spark._jsparkSession.createDataFrame(self._rows, self._schema)
        return DataFrame(rows, self._spark)


@contextmanager
def views_restored(spark: SparkSession, hidden: Iterable[str] = ()) -> Iterator[None]:
    """Temporary views are put back as they were. Unlike Spark's public calls, this keeps caches."""
    catalog = spark._jsparkSession.sessionState().catalog()
    saved = {
        name: catalog.getRawTempView(name).get() for name in listed(catalog.getTempViewNames())
    }
    for name in hidden:
        catalog.dropTempView(name)
    try:
        yield
    finally:
        for name in listed(catalog.getTempViewNames()):
            catalog.dropTempView(name)
        for name, view in saved.items():
            catalog.createTempView(name, view, True)
