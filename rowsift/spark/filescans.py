"""Where a DataFrame reads files and tables, and how to have it read something else there."""

from collections.abc import Iterable
from functools import cached_property
from typing import Any
from urllib.parse import unquote, urlsplit

from pyspark.sql import DataFrame

from rowsift.spark.bridge import dataset_of, find, python_dict
from rowsift.spark.catalyst import Node, listed


class FileScan:
    def __init__(self, plan: Any) -> None:
        self._plan, self._relation = plan, plan.relation()
        self.node = Node(plan)

    @cached_property
    def roots(self) -> list[str]:
        return [path.toString() for path in listed(self._relation.location().rootPaths())]

    @cached_property
    def files(self) -> list[str]:
        return [unquote(urlsplit(uri).path) for uri in self._relation.inputFiles()]

    @property
    def is_table(self) -> bool:
        return bool(self._plan.catalogTable().isDefined())

    def reading(self, like: DataFrame, folder: str) -> DataFrame | None:
        """The same scan of another folder. None if the job uses its hidden columns."""
        spark = like.sparkSession
        own = self.node.frame(spark).schema
        if "_metadata" in own.names:
            return None
        options = python_dict(self._relation.options())
        options = {
            k: v for k, v in options.items() if k.lower() not in ("basepath", "path", "paths")
        }
        reader = spark.read.format(self._relation.fileFormat().getClass().getName())
        return reader.schema(own).options(**options).load(folder).to(own)


def file_scans(frame: DataFrame) -> list[FileScan]:
    plans = find(dataset_of(frame), "sql.execution.datasources.LogicalRelation")
    return [FileScan(plan) for plan in plans if "HadoopFs" in plan.relation().getClass().getName()]


def with_scans_replaced(frame: DataFrame, pairs: Iterable[tuple[FileScan, DataFrame]]) -> DataFrame:
    replacements = [(scan.node, Node.of(rows).in_place_of(scan.node)) for scan, rows in pairs]
    if not replacements:
        return frame
    return Node.of(frame).replacing(replacements).frame(frame.sparkSession)
