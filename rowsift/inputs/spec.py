"""How users name their inputs, and how those are opened."""

import os
import shutil
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any

from py4j.protocol import Py4JJavaError
from pyspark import RDD
from pyspark.errors import PySparkException
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql.types import StructType

from rowsift import jvm
from rowsift.engines.failing import first_line
from rowsift.errors import UsageError
from rowsift.frames.catalyst import Files, Node
from rowsift.inputs import csvcheck
from rowsift.inputs.direct import DirectSource, can_seek
from rowsift.inputs.linefinder import is_on
from rowsift.inputs.scanned import ScannedSource
from rowsift.inputs.source import Source
from rowsift.inputs.streams import local_path, open_bytes
from rowsift.inputs.table import Original, TableSource
from rowsift.ledger import Ledger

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

    Options go to Spark's reader, but for `format`, `schema` (as DDL) and `skipRows`.
    """
    texts = {
        k.lower(): str(v).lower() if isinstance(v, bool) else str(v) for k, v in options.items()
    }
    return Table(os.fspath(path), texts)


@dataclass(frozen=True)
class Opener:
    spark: SparkSession
    ledger: Ledger
    scratch: Callable[[], Path]
    may_seek: bool

    def open(self, name: str, origin: int, given: Input) -> Source:
        with _reading(name):
            if isinstance(given, Lines):
                return self._lines(name, origin, given)
            if isinstance(given, Table):
                return self._table(name, origin, given)
            if isinstance(given, RDD):
                return ScannedSource(name, origin, given, [])
            if isinstance(given, DataFrame):
                return TableSource(name, origin, given, Node.of(given).files(), self.ledger)
        raise UsageError(
            f"input {name} must be rowsift.lines(path), rowsift.table(path), an RDD or a DataFrame"
        )

    def _lines(self, name: str, origin: int, given: Lines) -> Source:
        rdd = self.spark.sparkContext.textFile(given.path, given.partitions)
        splits = jvm.splits(rdd)
        if not splits:
            raise UsageError(f"input {name} has no files: {given.path}")
        kind = DirectSource if self.may_seek and can_seek(rdd, splits) else ScannedSource
        return kind(name, origin, rdd, splits)

    def _table(self, name: str, origin: int, given: Table) -> Source:
        options, paths, originals = dict(given.options), [given.path], {}
        chosen = {
            k: v for k, v in options.items() if k in ("pathglobfilter", "recursivefilelookup")
        }
        uris = sorted(self.spark.read.options(**chosen).text(given.path).inputFiles())
        if not uris:
            raise UsageError(f"input {name} has no files: {given.path}")
        suffixes = PurePosixPath(uris[0].lower()).suffixes
        known = next((suffix for suffix in reversed(suffixes) if suffix in _FORMATS), None)
        kind = options.pop("format", _FORMATS.get(known or ""))
        if kind is None:
            hint = csvcheck.advice(name, format="csv")
            raise UsageError(
                f"the format of {local_path(uris[0])} is not in its name: {hint} or so"
            )
        if kind == "csv":
            separator = {"sep": "\t"} if known == ".tsv" and "delimiter" not in options else {}
            options = {"header": "true", "inferschema": "true", **separator, **options}
            if "skiprows" in options:
                originals = self._without_titles(name, uris, options["skiprows"])
                paths, uris = list(originals), [Path(copy).as_uri() for copy in originals]
            for uri in uris[:8]:
                csvcheck.check_head(self.spark, name, uri, options)
        schema = options.pop("schema", None)
        files = Files(kind, paths, options)
        frame = self.spark.read.load(paths, kind, schema or self._schema(name, files), **options)
        return TableSource(name, origin, frame, files, self.ledger, originals)

    def _schema(self, name: str, files: Files) -> StructType | None:
        """Inferred leniently, so that a malformed record crashes the job and not the inference."""
        if files.format not in ("csv", "json"):
            return None
        lenient = {**files.options, "mode": "PERMISSIVE"}
        schema = self.spark.read.load(files.paths, files.format, **lenient).schema
        if schema.names == [_CORRUPT] and not is_on(files.options, "multiline"):
            hint = csvcheck.advice(name, multiLine="true")
            raise UsageError(f"input {name} does not have one JSON object per line: {hint}")
        if files.options.get("mode", "PERMISSIVE").upper() == "PERMISSIVE":
            return schema
        return StructType([field for field in schema if field.name != _CORRUPT])

    def _without_titles(self, name: str, uris: list[str], count: str) -> dict[str, Original]:
        """Spark's reader cannot skip lines, so it gets copies without them."""
        if not count.isdigit():
            raise UsageError(f"{name}.skipRows must be a number of lines, not {count!r}")
        originals = {}
        for number, uri in enumerate(uris):
            copy = self.scratch() / f"{name}-{number}.csv"
            with open_bytes(self.spark, uri) as source, copy.open("wb") as target:
                for _ in range(int(count)):
                    source.readline()
                shutil.copyfileobj(source, target)
            originals[str(copy)] = Original(local_path(uri), int(count))
        return originals


@contextmanager
def _reading(name: str) -> Iterator[None]:
    try:
        yield
    except Py4JJavaError as error:
        reason = str(error.java_exception.getMessage()).partition("\n")[0]
        raise UsageError(f"input {name} cannot be read: {reason}") from error
    except PySparkException as error:
        raise UsageError(f"input {name} cannot be read: {first_line(error)}") from error
