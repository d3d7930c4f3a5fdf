"""How users name their inputs, and how those are opened."""

import os
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath
from typing import Any

from pyspark.errors import PySparkException
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql.types import StructType

from rowsift.core.errors import UsageError
from rowsift.core.meter import Meter
from rowsift.core.patterns import OUTSIDE_BRACES
from rowsift.inputs.csvtable import CsvTable
from rowsift.inputs.direct import DirectSource, can_seek
from rowsift.inputs.options import advice, check_options, file_choice, is_on
from rowsift.inputs.scanned import ScannedSource
from rowsift.inputs.source import Source
from rowsift.inputs.streams import local_path
from rowsift.inputs.table import TableSource
from rowsift.inputs.unreadable import UnreadableFiles, named_in, unnamed_among
from rowsift.spark import jvm
from rowsift.spark.catalyst import Files, Node
from rowsift.spark.classic import RDD
from rowsift.spark.crashes import first_line, read_failure
from rowsift.spark.errors import SPARK_ERRORS, Py4JJavaError

_FORMATS = {
    ".csv": "csv",
    ".tsv": "csv",
    ".json": "json",
    ".jsonl": "json",
    ".ndjson": "json",
    ".parquet": "parquet",
    ".orc": "orc",
    ".txt": "text",
    ".log": "text",
}
_CORRUPT = "_corrupt_record"


@dataclass(frozen=True)
class Lines:
    path: str
    partitions: int | None


@dataclass(frozen=True)
class Table:
    path: str
    options: Mapping[str, str]


Input = Lines | Table | RDD[Any] | DataFrame


def lines(path: str | os.PathLike[str], partitions: int | None = None) -> Lines:
    """An input that the job gets as `sc.textFile(path, partitions)`."""
    return Lines(os.fspath(path), partitions)


def table(path: str | os.PathLike[str], /, **options: object) -> Table:
    """An input that the job gets as a DataFrame, in the format that the files' names show.

    Options go to Spark's reader, but for `format`, `schema` (as DDL) and `skipRows`. How a CSV
    file was saved is detected, where they do not say.
    """
    texts = {
        k.lower(): str(v).lower() if isinstance(v, bool) else str(v) for k, v in options.items()
    }
    return Table(os.fspath(path), texts)


@dataclass(frozen=True)
class Opener:
    spark: SparkSession
    meter: Meter
    scratch: Callable[[], Path]
    may_seek: bool

    def open(self, name: str, origin: int, given: Input) -> Source:
        with _reading(name):
            if isinstance(given, Lines):
                parts = (self._anchored(p, r"{\,}") for p in OUTSIDE_BRACES.split(given.path))
                paths = ",".join(parts)
                return self._lines(name, origin, replace(given, path=paths))
            if isinstance(given, Table):
                return self._table(name, origin, replace(given, path=self._anchored(given.path)))
            if isinstance(given, RDD):
                return ScannedSource(name, origin, given, [])
            if isinstance(given, DataFrame):
                return TableSource(name, origin, given, Node.of(given).files(), self.meter)
        raise UsageError(
            f"input {name} must be rowsift.lines(path), rowsift.table(path), an RDD or a DataFrame"
        )

    def _anchored(self, path: str, comma: str = ",") -> str:
        """The JVM stays in the folder that it started in, wherever Python has gone since.

        `comma` stands for one in that folder's name, where `textFile` would split the path.
        """
        is_local = jvm.hadoop_settings(self.spark.sparkContext).get("fs.defaultFS") == "file:///"
        if not is_local or not path or re.match(r"/|[\w+.-]+:", path):
            return path
        return re.sub(r"[][{}*?]", r"\\\g<0>", str(Path.cwd())).replace(",", comma) + "/" + path

    def _lines(self, name: str, origin: int, given: Lines) -> Source:
        rdd = self.spark.sparkContext.textFile(given.path, given.partitions)
        splits = jvm.splits(rdd)
        if not splits:
            raise UsageError(f"input {name} has no files, or only empty ones: {given.path}")
        kind = DirectSource if self.may_seek and can_seek(rdd, splits) else ScannedSource
        return kind(name, origin, rdd, splits)

    def _table(self, name: str, origin: int, given: Table) -> Source:
        options = dict(given.options)
        check_options(name, options)
        listing = self.spark.read.options(**file_choice(options)).text(given.path)
        uris = sorted(listing.inputFiles())
        if not uris:
            raise UsageError(f"input {name} has no files: {given.path}")
        kind = options.pop("format", None) or _format_of(name, uris[0])
        try:
            return self._read(
                name, origin, Files(kind, [given.path], options), uris, listing.columns[1:]
            )
        except SPARK_ERRORS as error:  # Inference reads the files, and may meet a broken one.
            if (failure := read_failure(error)) and (uri := named_in(failure, uris)):
                raise UnreadableFiles(name, {local_path(uri): failure.reason}) from error
            if failure and (reasons := unnamed_among(failure, self.spark.sparkContext, uris)):
                raise UnreadableFiles(name, reasons) from error
            raise

    def _read(
        self, name: str, origin: int, files: Files, uris: list[str], partitions: list[str]
    ) -> Source:
        kind, (path,), options = files
        csv = CsvTable(self.spark, name, options)
        if kind == "csv":
            files = csv.open(path, uris, partitions, self.scratch)
        schema: StructType | str | None = files.options.pop("schema", None)
        is_inferred = not schema
        if not schema and kind in ("csv", "json"):
            schema = self._schema(name, files)
            if kind == "csv":
                files, schema = csv.respelled(files, schema)
        frame = self.spark.read.load(files.paths, kind, schema, **files.options)
        if not frame.columns:
            raise UsageError(f"input {name} is empty: {path}")
        source = TableSource(name, origin, frame, files, self.meter, csv.originals)
        source.notes, source.is_checked = csv.notes(), csv.is_checked
        source.is_inferred = is_inferred
        return source

    def _schema(self, name: str, files: Files) -> StructType:
        """Inferred leniently, so that a malformed record crashes the job and not the inference."""
        lenient = {**files.options, "mode": "PERMISSIVE"}
        schema = self.spark.read.load(files.paths, files.format, **lenient).schema
        if schema.names == [_CORRUPT] and not is_on(files.options, "multiline"):
            hint = advice(name, multiLine="true")
            raise UsageError(f"input {name} does not have one JSON object per line: {hint}")
        if files.options.get("mode", "PERMISSIVE").upper() == "PERMISSIVE":
            return schema
        return StructType([field for field in schema if field.name != _CORRUPT])


def _format_of(name: str, uri: str) -> str:
    for suffix in reversed(PurePosixPath(uri.lower()).suffixes):
        if suffix in _FORMATS:
            return _FORMATS[suffix]
    hint = advice(name, format="csv")
    raise UsageError(f"the format of {local_path(uri)} is not in its name: {hint} or so")


@contextmanager
def _reading(name: str) -> Iterator[None]:
    try:
        yield
    except Py4JJavaError as error:
        reason = str(error.java_exception.getMessage()).partition("\n")[0]
        raise UsageError(f"input {name} cannot be read: {reason}") from error
    except PySparkException as error:
        raise UsageError(f"input {name} cannot be read: {first_line(error)}") from error
