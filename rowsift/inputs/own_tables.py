"""The files that a job reads itself, and was not given. They are inputs too."""

from collections.abc import Mapping, Sequence
from pathlib import PurePosixPath
from typing import Any

from pyspark.sql import DataFrame

from rowsift.core.addresses import MAX_ORIGINS
from rowsift.core.meter import Meter
from rowsift.inputs.source import Source
from rowsift.inputs.table import TableSource
from rowsift.spark.catalyst import Node

OwnTables = Mapping[TableSource, Node]
"""Each with the leaf of the job's plan that reads it."""


def own_tables(result: DataFrame, given: Sequence[Source], scratch: str, meter: Meter) -> OwnTables:
    """Named after their files. What the job has written to `scratch` is no input."""
    found: dict[TableSource, Node] = {}
    for leaf in Node.of(result).leaves():
        files, origin = leaf.files(), len(given) + len(found)
        if not files or not files.paths or scratch in files.paths[0] or origin >= MAX_ORIGINS:
            continue
        if not any(map(leaf.reads_same_as, found.values())):
            name = PurePosixPath(files.paths[0]).name.partition(".")[0]
            if name in [source.name for source in (*given, *found)]:
                name = f"{name}{origin + 1}"
            found[TableSource(name, origin, leaf.frame(result.sparkSession), files, meter)] = leaf
    return found


def reading(result: Any, tables: OwnTables, rows: Mapping[Source, DataFrame]) -> Any:
    """The job's result, with these rows in place of the tables that it read."""
    if not tables or not isinstance(result, DataFrame):
        return result
    root = Node.of(result)
    replacements = [
        (leaf, Node.of(rows[table]).in_place_of(leaf))
        for leaf in root.leaves()
        for table, known in tables.items()
        if leaf.reads_same_as(known)
    ]
    return root.replacing(replacements).frame(result.sparkSession) if replacements else result
