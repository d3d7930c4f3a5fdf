"""The files and tables that a job reads itself, and was not given. They are inputs too."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from pyspark.sql import DataFrame

from rowsift.core.addresses import MAX_ORIGINS
from rowsift.core.meter import Meter
from rowsift.inputs.source import Source
from rowsift.inputs.table import TableSource
from rowsift.spark.catalyst import Node

OwnTables = Mapping[TableSource, Node]
"""Each with the leaf of the job's plan that reads it."""


def own_tables(
    frames: Iterable[DataFrame], given: Sequence[Source], scratch: str, meter: Meter
) -> OwnTables:
    """What the job has written to `scratch` is no input."""
    found: dict[TableSource, Node] = {}
    for frame in frames:
        for leaf in Node.of(frame).stored_leaves():
            stored, origin = leaf.stored(), len(given) + len(found)
            if stored is None or scratch in stored.location or origin >= MAX_ORIGINS:
                continue
            if not any(map(leaf.reads_same_as, found.values())):
                name = stored.name
                if name in [source.name for source in (*given, *found)]:
                    name = f"{name}{origin + 1}"
                rows = leaf.frame(frame.sparkSession)
                found[TableSource(name, origin, rows, leaf.files(), meter)] = leaf
    return found


def reading(result: Any, tables: OwnTables, rows: Mapping[Source, DataFrame]) -> Any:
    """A frame of the job's, with these rows in place of the tables that it reads."""
    if not tables or not isinstance(result, DataFrame):
        return result
    return with_leaves_replaced(result, [(leaf, rows[table]) for table, leaf in tables.items()])


def with_leaves_replaced(frame: DataFrame, known: Sequence[tuple[Node, DataFrame]]) -> DataFrame:
    root = Node.of(frame)
    replacements = [
        (leaf, Node.of(rows).in_place_of(leaf))
        for leaf in root.stored_leaves()
        for same, rows in known
        if leaf.reads_same_as(same)
    ]
    return root.replacing(replacements).frame(frame.sparkSession) if replacements else frame


def before_checkpoints(
    frame: DataFrame, checkpoints: Sequence[tuple[DataFrame, DataFrame]]
) -> DataFrame:
    """Each pair is a checkpoint and the frame that it stored, in the order of their making."""
    for stored, source in reversed(checkpoints):
        frame = with_leaves_replaced(frame, [(Node.of(stored), source)])
    return frame
