"""Turn the inputs that a user names into plans that read them on the server."""

from contextlib import suppress
from pathlib import Path, PurePosixPath

from pyspark.errors import PySparkException
from pyspark.sql import DataFrame, SparkSession

from rowsift.core.errors import UsageError
from rowsift.inputs.options import advice
from rowsift.inputs.spec import Input, Table
from rowsift.spark.connect_client import is_remote
from rowsift.spark.crashes import first_line

_SUFFIXES = {"csv": "csv", "tsv": "csv", "parquet": "parquet", "orc": "orc", "txt": "text"}
_SUFFIXES |= {"json": "json", "jsonl": "json", "ndjson": "json", "log": "text"}


def remote_frame(spark: SparkSession, name: str, given: Input) -> DataFrame:
    if isinstance(given, DataFrame) and is_remote(given):
        return given
    if not isinstance(given, Table):
        raise UsageError(f"Spark Connect has no RDDs: give input {name} as a table")
    options = dict(given.options)
    if "skiprows" in options:
        raise UsageError(f"input {name}: skipRows needs a Spark on this machine")
    # A server on this machine has a working folder of its own.
    path = str(Path(given.path).resolve()) if Path(given.path).exists() else given.path
    kind = options.pop("format", None) or _format_of(spark, name, path)
    if kind == "csv":
        separator = "\t" if ".tsv" in PurePosixPath(path).suffixes else ","
        defaults = {"header": "true"} | ({} if "schema" in options else {"inferschema": "true"})
        options = defaults | ({} if "delimiter" in options else {"sep": separator}) | options
    try:
        frame = spark.read.load(path, kind, options.pop("schema", None), **options)
        if not frame.columns:
            raise UsageError(f"input {name} is empty, or not on the server: {given.path}")
    except PySparkException as error:
        raise UsageError(f"input {name} cannot be read: {first_line(error)}") from error
    return frame


def _format_of(spark: SparkSession, name: str, path: str) -> str:
    if Path(path, "_delta_log").is_dir():
        return "delta"
    if kind := _named_by(path):
        return kind
    with suppress(PySparkException):  # A Delta table's files are Parquet, and some are stale.
        if spark.read.text(f"{path}/_delta_log/*.json").inputFiles():
            return "delta"
    files = [str(file) for file in Path(path).rglob("[!._]*")]
    with suppress(PySparkException):
        files = files or spark.read.text(path).inputFiles()
    if kind := next(filter(None, map(_named_by, sorted(files))), None):
        return kind
    hint = advice(name, format="parquet")
    raise UsageError(f"the server shows no files of a known format in {path}: {hint} or so")


def _named_by(path: str) -> str | None:
    suffixes = (suffix[1:] for suffix in reversed(PurePosixPath(path.lower()).suffixes))
    return next(filter(None, map(_SUFFIXES.get, suffixes)), None)
