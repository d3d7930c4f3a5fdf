"""How users name their inputs, and how those are opened."""

import codecs
import io
import os
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path, PurePosixPath
from typing import Any

from pyspark import RDD
from pyspark.errors import PySparkException
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F
from pyspark.sql.types import DecimalType, StructField, StructType

from rowsift.core.errors import UsageError
from rowsift.core.meter import Meter
from rowsift.inputs import csvcheck
from rowsift.inputs.direct import DirectSource, can_seek
from rowsift.inputs.globs import OUTSIDE_BRACES
from rowsift.inputs.linefinder import encoding, is_on
from rowsift.inputs.scanned import ScannedSource
from rowsift.inputs.source import Source
from rowsift.inputs.streams import local_path, open_bytes
from rowsift.inputs.table import Original, TableSource
from rowsift.spark import jvm
from rowsift.spark.catalyst import Files, Node
from rowsift.spark.crashes import first_line
from rowsift.spark.errors import Py4JJavaError
from rowsift.spark.expressions import named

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
_KEEP_BYTES = "surrogateescape"
_WHOLE_DIGITS = 18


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
    meter: Meter
    scratch: Callable[[], Path]
    may_seek: bool

    def open(self, name: str, origin: int, given: Input) -> Source:
        with _reading(name):
            if isinstance(given, Lines):
                paths = ",".join(map(self._anchored, OUTSIDE_BRACES.split(given.path)))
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

    def _anchored(self, path: str) -> str:
        """The JVM stays in the folder that it started in, wherever Python has gone since."""
        is_local = jvm.hadoop_settings(self.spark.sparkContext).get("fs.defaultFS") == "file:///"
        if not is_local or not path or re.match(r"/|[\w+.-]+:", path):
            return path
        return re.sub(r"[][{}*?]", r"\\\g<0>", str(Path.cwd())) + "/" + path

    def _lines(self, name: str, origin: int, given: Lines) -> Source:
        rdd = self.spark.sparkContext.textFile(given.path, given.partitions)
        splits = jvm.splits(rdd)
        if not splits:
            raise UsageError(f"input {name} has no files, or only empty ones: {given.path}")
        kind = DirectSource if self.may_seek and can_seek(rdd, splits) else ScannedSource
        return kind(name, origin, rdd, splits)

    def _table(self, name: str, origin: int, given: Table) -> Source:
        options, paths, originals = dict(given.options), [given.path], {}
        listing = self.spark.read.options(**csvcheck.file_choice(options)).text(given.path)
        uris = sorted(listing.inputFiles())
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
            _check_options(name, options)
            csvcheck.check_heads(self.spark, name, uris, options, given.options)
            if "skiprows" in options:
                paths = [str(self.scratch() / name)]
                originals = self._without_titles(uris, listing.columns[1:], options, Path(paths[0]))
                options = {
                    k: v for k, v in options.items() if k not in csvcheck.file_choice(options)
                }
        schema = options.pop("schema", None)
        files = Files(kind, paths, options)
        frame = self.spark.read.load(paths, kind, schema or self._schema(name, files), **options)
        if not frame.columns:
            raise UsageError(f"input {name} is empty: {given.path}")
        return TableSource(name, origin, frame, files, self.meter, originals)

    def _schema(self, name: str, files: Files) -> StructType | None:
        """Inferred leniently, so that a malformed record crashes the job and not the inference."""
        if files.format not in ("csv", "json"):
            return None
        lenient = {**files.options, "mode": "PERMISSIVE"}
        frame = self.spark.read.load(files.paths, files.format, **lenient)
        schema = frame.schema
        if files.format == "csv" and "locale" in files.options and self._has_decimal_comma(files):
            schema = _with_decimals(frame)
        if schema.names == [_CORRUPT] and not is_on(files.options, "multiline"):
            hint = csvcheck.advice(name, multiLine="true")
            raise UsageError(f"input {name} does not have one JSON object per line: {hint}")
        if files.options.get("mode", "PERMISSIVE").upper() == "PERMISSIVE":
            return schema
        return StructType([field for field in schema if field.name != _CORRUPT])

    def _has_decimal_comma(self, files: Files) -> bool:
        options = {"locale": files.options["locale"], "sep": ";"}
        number = F.from_csv(F.lit("0,5"), "n DECIMAL(2, 1)", options)["n"]
        return bool(self.spark.range(1).select(number == 0.5).collect()[0][0])

    def _without_titles(
        self, uris: list[str], partitions: list[str], options: Mapping[str, str], folder: Path
    ) -> dict[str, Original]:
        """Spark's reader cannot skip lines, so it gets copies without them."""
        count, originals = int(options["skiprows"]), {}
        codec = encoding(options).removesuffix("-sig")
        for number, uri in enumerate(uris):
            parents = PurePosixPath(local_path(uri)).parent.parts
            levels = [part for part in parents if part.partition("=")[0] in partitions]
            copy = folder.joinpath(*levels, f"{number}.csv")
            copy.parent.mkdir(parents=True, exist_ok=True)
            with (
                io.TextIOWrapper(open_bytes(self.spark, uri), codec, _KEEP_BYTES, "") as source,
                copy.open("w", encoding=codec, errors=_KEEP_BYTES, newline="") as target,
            ):
                target.writelines(islice(source, count, None))
            originals[str(copy)] = Original(local_path(uri), count)
        return originals


def _check_options(name: str, options: Mapping[str, str]) -> None:
    """Those that we read ourselves. Spark checks the rest."""
    if not (count := options.get("skiprows", "0")).isdecimal():
        raise UsageError(f"{name}.skipRows must be a number of lines, not {count!r}")
    try:
        codecs.lookup(encoding(options))
    except LookupError:
        raise UsageError(f"{name}.encoding names no known encoding: {encoding(options)}") from None


def _with_decimals(frame: DataFrame) -> StructType:
    """Spark parses decimals in the reader's locale, but infers text for them."""
    texts = [name for name, kind in frame.dtypes if kind == "string"]
    if not texts:
        return frame.schema
    scales = (
        F.when(
            F.bool_and(column.rlike(f"^{csvcheck.COMMA_NUMBER}$")),
            F.max(F.length(F.regexp_extract(column, ",(.*)", 1))),
        )
        for column in map(named, texts)
    )
    found = dict(zip(texts, frame.agg(*scales).collect()[0], strict=True))
    return StructType(
        [
            field
            if (scale := found.get(field.name)) is None
            else StructField(
                field.name, DecimalType(min(_WHOLE_DIGITS + scale, 38), min(scale, 20))
            )
            for field in frame.schema
        ]
    )


@contextmanager
def _reading(name: str) -> Iterator[None]:
    try:
        yield
    except Py4JJavaError as error:
        reason = str(error.java_exception.getMessage()).partition("\n")[0]
        raise UsageError(f"input {name} cannot be read: {reason}") from error
    except PySparkException as error:
        raise UsageError(f"input {name} cannot be read: {first_line(error)}") from error
