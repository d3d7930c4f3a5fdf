"""Where a DataFrame reads files and tables, and how to have it read something else there."""

from collections.abc import Iterable
from functools import cached_property
from typing import Any
from urllib.parse import unquote, urlsplit

from pyspark.sql import DataFrame

from rowsift.spark.bridge import dataset_of, find, python_dict
from rowsift.spark.catalyst import Node, _seq, listed
from rowsift.spark.hadoop import FileState, state_of


class FileScan:
    def __init__(self, plan: Any) -> None:
        self._plan, self._relation = plan, plan.relation()
        self.node = Node(plan)

    @cached_property
    def roots(self) -> list[str]:
        return [path.toString() for path in listed(self._relation.location().rootPaths())]

    @cached_property
    def files(self) -> list[str]:
        return [unquote(urlsplit(uri).path) for uri in self.uris]

    @cached_property
    def uris(self) -> list[str]:
        return list(self._relation.inputFiles())

    def listing(self) -> dict[str, FileState]:
        """Its files as Spark listed them when the job began to read them, by their URIs."""
        index, nothing = self._relation.location(), _seq([])
        folders = listed(index.listFiles(nothing, nothing))
        return dict(state_of(file.fileStatus()) for f in folders for file in listed(f.files()))

    @property
    def base(self) -> str:
        """The folder below which the names of folders are columns."""
        first = self.uris[0].rsplit("/", 1 + self._relation.partitionSchema().size())[0]
        return unquote(first)

    @property
    def is_table(self) -> bool:
        return bool(self._plan.catalogTable().isDefined())

    def reading(self, like: DataFrame, paths: list[str], **more: str) -> DataFrame | None:
        """The same scan of other paths. None if the job uses its hidden columns."""
        spark = like.sparkSession
        own = self.node.frame(spark).schema
        if "_metadata" in own.names:
            return None
        options = python_dict(self._relation.options())
        options = {
            k: v for k, v in options.items() if k.lower() not in ("basepath", "path", "paths")
        }
        reader = spark.read.format(self._relation.fileFormat().getClass().getName())
        return reader.schema(own).options(**options | more).load(paths).to(own)


def file_scans(frame: DataFrame) -> list[FileScan]:
    plans = find(dataset_of(frame), "sql.execution.datasources.LogicalRelation")
    return [FileScan(plan) for plan in plans if "HadoopFs" in plan.relation().getClass().getName()]


def with_scans_replaced(frame: DataFrame, pairs: Iterable[tuple[FileScan, DataFrame]]) -> DataFrame:
    replacements = [(scan.node, Node.of(rows).in_place_of(scan.node)) for scan, rows in pairs]
    if not replacements:
        return frame
    return Node.of(frame).replacing(replacements).frame(frame.sparkSession)
