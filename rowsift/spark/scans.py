"""The file scans of a physical plan, and their filters. Like `catalyst`, it makes private calls."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cached_property
from typing import Any

from pyspark.sql import DataFrame

from rowsift.spark.bridge import find
from rowsift.spark.catalyst import Expression, listed, reads


class Term:
    """An expression of a filter."""

    def __init__(self, expression: Expression) -> None:
        self._expression = expression

    @cached_property
    def kind(self) -> str:
        return str(self._expression.nodeName())

    @cached_property
    def operands(self) -> list[Term]:
        return [Term(child) for child in listed(self._expression.children())]

    @cached_property
    def sql(self) -> str:
        if self.kind == "AttributeReference":  # Spark would add the catalog and the table.
            return str(self._expression.name())
        if self.kind == "GetStructField":
            return f"{self.operands[0].sql}.{self._expression.extractFieldName()}"
        return str(self._expression.sql())

    @cached_property
    def type(self) -> str:
        return str(self._expression.dataType().sql())

    def columns(self) -> frozenset[int]:
        return frozenset(reads(self._expression))


class Scan:
    def __init__(self, plan: Any) -> None:
        self._plan = plan

    @cached_property
    def format(self) -> str:
        return str(self._plan.relation().fileFormat().toString()).lower()

    def filters(self) -> list[Term]:
        """All conditions on the files' columns. Those on partition folders prune, cast or not."""
        return [Term(condition) for condition in listed(self._plan.dataFilters())]

    def pushed(self) -> str:
        """What `explain` shows as PushedFilters."""
        return str(self._plan.metadata().apply("PushedFilters"))

    def has_int96(self, frame: DataFrame, column: str) -> bool:
        """Parquet takes no filter on timestamps in this layout, which is Spark's default."""
        jvm: Any = frame.sparkSession._jvm
        settings = frame.sparkSession._jsparkSession.sessionState().newHadoopConf()
        for uri in self._plan.relation().inputFiles()[:1]:
            path = jvm.org.apache.hadoop.fs.Path(jvm.java.net.URI(uri))
            footer = jvm.org.apache.parquet.hadoop.ParquetFileReader.readFooter(settings, path)
            layout = footer.getFileMetaData().getSchema().toString()
            return bool(re.search(rf"int96 {re.escape(column.rpartition('.')[2])}\b", layout))
        return False


def scans(frame: DataFrame) -> list[Scan]:
    """The file scans of a frame's physical plan. Planning runs no job."""
    return [
        Scan(leaf)
        for leaf in _leaves(frame)
        if leaf.getClass().getSimpleName() == "FileSourceScanExec"
    ]


def reads_file_names(frame: DataFrame) -> bool:
    """Whether it calls `input_file_name` or its kin."""
    kinds = ("InputFileName", "InputFileBlockStart", "InputFileBlockLength")
    return any(find(frame._jdf, f"sql.catalyst.expressions.{kind}") for kind in kinds)


def reads_metadata(frame: DataFrame) -> bool:
    """Whether it uses the hidden column `_metadata` of some files."""
    relations = find(frame._jdf, "sql.execution.datasources.LogicalRelation")
    return any("_metadata#" in relation.output().takeRight(1).toString() for relation in relations)


def needs_deterministic_rows(frame: DataFrame) -> bool:
    """Whether it has a subquery where Spark refuses one that numbers its rows."""
    kinds = (f"sql.catalyst.plans.logical.{kind}" for kind in ("Aggregate", "Join", "Sort"))
    return any(node.subqueries().nonEmpty() for kind in kinds for node in find(frame._jdf, kind))


def other_sources(frame: DataFrame) -> set[str]:
    """The kinds of scan that take filters in ways of their own, such as JDBC's."""
    kinds = {str(leaf.getClass().getSimpleName()) for leaf in _leaves(frame)}
    return kinds & {"BatchScanExec", "HiveTableScanExec", "RowDataSourceScanExec"}


def _leaves(frame: DataFrame) -> Iterator[Any]:
    execution = frame._jdf.queryExecution()
    yield from listed(execution.sparkPlan().collectLeaves())
    planner = frame.sparkSession._jsparkSession.sessionState().planner()
    for subquery in listed(execution.optimizedPlan().subqueriesAll()):
        yield from listed(planner.plan(subquery).next().collectLeaves())
