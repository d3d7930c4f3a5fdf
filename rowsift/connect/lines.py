"""Find rows' files and lines, on a server that has the column `_metadata`."""

from collections import defaultdict
from collections.abc import Collection
from contextlib import suppress
from typing import Any

from pyspark.errors import PySparkException
from pyspark.sql import DataFrame
from pyspark.sql import functions as F
from pyspark.sql.types import StructType

from rowsift.connect.rows import among, content_hash
from rowsift.inputs.streams import local_path
from rowsift.spark.connect_client import Relation
from rowsift.spark.expressions import named, parsed

Found = dict[int, list[tuple[str, int, str | None]]]
"""By hash: each copy's file, line and text."""

_FILE_CHOICE = ("basepath", "pathglobfilter", "recursivefilelookup", "linesep")
_OF_A_FILE = ("header", "inferschema", "mode", "path", *_FILE_CHOICE)
_OWN = "rowsift_file", "rowsift_start", "rowsift_id", "rowsift_text"


def file_places(
    frame: DataFrame, relation: Relation, schema: StructType, hashes: Collection[int]
) -> Found:
    """Rows that cannot be placed are left out."""
    source = relation.read.data_source
    found: Found = defaultdict(list)
    if not (relation.HasField("read") or relation.HasField("sql")):
        return found
    with suppress(PySparkException):
        if source.format in ("csv", "json", "text"):
            return _lines(frame, source, schema, hashes)
        own = content_hash(schema)
        places = frame.selectExpr(f"{own} AS h", "_metadata.file_path", "_metadata.row_index")
        if places.columns:  # Unlike a query, this fails before the server does any work.
            for row, uri, index in places.filter(among("h", hashes)).collect():
                found[row].append((local_path(uri), index + 1, None))
    return found


def _lines(frame: DataFrame, source: Any, schema: StructType, hashes: Collection[int]) -> Found:
    """Each line is parsed anew, so one that is reported does hold the row."""
    options = {name.lower(): value for name, value in source.options.items()}
    choice = {name: value for name, value in options.items() if name in _FILE_CHOICE}
    paths = [*source.paths] or [options.get("path", "")]
    text = frame.sparkSession.read.options(**choice).text(paths)
    folders = text.columns[1:]
    stored = StructType([field for field in schema if field.name not in folders])
    reading = {name: value for name, value in options.items() if name not in _OF_A_FILE}
    line = F.col(text.columns[0])
    row = F.struct(line.alias(stored.names[0]))
    if source.format != "text":
        row = parsed(line, source.format, stored, reading | {"mode": "PERMISSIVE"})
    place = F.col("_metadata.file_path"), F.col("_metadata.file_block_start")
    own = zip((*place, F.monotonically_increasing_id(), line), _OWN, strict=True)
    rows = text.select(*(c.alias(name) for c, name in own), row.alias("r"), *map(named, folders))
    rows = rows.select(*_OWN, "r.*", *map(named, folders))
    hashed = content_hash(schema)
    match = f"CASE WHEN {among(hashed, hashes)} THEN struct({_OWN[2]}, {hashed}, {_OWN[3]}) END"
    splits = rows.groupBy(*_OWN[:2]).agg(
        F.min(_OWN[2]), F.count(F.lit(1)), F.collect_list(F.expr(match))
    )
    found: Found = defaultdict(list)
    before, first_line = defaultdict[str, int](int), 1 + (options.get("header") == "true")
    for uri, _, first, size, matches in sorted(splits.collect() if splits.columns else ()):
        for number, own_hash, written in matches:
            if (at := before[uri] + number - first + 1) >= first_line:
                found[own_hash].append((local_path(uri), at, written))
        before[uri] += size
    return found
