"""Run a pipeline on plain PySpark. The timed job and the judge share this, and no library code."""

import re
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from pyspark.errors import AnalysisException
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F
from pyspark.sql.types import StructType

from datagen import Input
from harness.answers import key_of
from harness.spark_settings import configured
from subjects import Pipeline

_SHUFFLES = "spark.sql.shuffle.partitions"
_STREAMED = "harness_streamed"
_CONDITION = re.compile(r"\[(?!STREAM_FAILED|FAILED_READ_FILE)([A-Z]+(?:[_.][A-Z]+)+)\]")
_PYTHON_ERROR = re.compile(r"Traceback \(most recent call last\):\n(?:[ \t].*\n)+([\w.]+)")


def shuffling_into(spark: SparkSession, partitions: int) -> AbstractContextManager[None]:
    """Spark's default of 200 suits no machine in particular, and a stream cannot adapt it."""
    return configured(spark, {_SHUFFLES: str(partitions)})


def text_files(folder: Path) -> str:
    """For `textFile`, in the order of their names."""
    return ",".join(str(file) for file in sorted(folder.rglob("[!._]*")) if file.is_file())


def table(
    spark: SparkSession, given: Input, folder: Path, schema: StructType | None = None
) -> DataFrame:
    """As a batch, even if the job streams it."""
    return spark.read.load(str(folder), given.format, schema or given.schema, **_options(given))


def opened(
    spark: SparkSession,
    subject: Pipeline,
    folder: Path,
    partitions: int,
    schemas: Mapping[str, StructType] = {},
) -> dict[str, Any]:
    """The job's arguments. `schemas` are the full input's, for a folder that holds a part of it."""

    def open_one(name: str, given: Input) -> Any:
        if given.format == "lines":
            files, context = text_files(folder / name), spark.sparkContext
            return context.textFile(files, partitions) if files else context.parallelize([], 1)
        if given.stream:
            path = str(folder / name)
            return spark.readStream.load(path, given.format, given.schema, **_options(given))
        return table(spark, given, folder / name, schemas.get(name))

    return {name: open_one(name, given) for name, given in subject.inputs.items()}


def result_of(spark: SparkSession, subject: Pipeline, inputs: Mapping[str, Any]) -> Any:
    if not isinstance(subject.job, str):
        return subject.job(**inputs)
    with ExitStack() as views:
        for name, frame in inputs.items():
            frame.createOrReplaceTempView(name)
            views.callback(spark.catalog.dropTempView, name)
        return spark.sql(subject.job)


def failures(
    spark: SparkSession, subject: Pipeline, inputs: Mapping[str, Any], columns: Sequence[str] = ()
) -> list[str]:
    """The keys of the wrong outputs, or the crash of a subject that has no oracle.

    Those of `columns` that the result lacks are null, since a pivot takes its own from the data.
    """
    try:
        result = result_of(spark, subject, inputs)
        if not isinstance(result, DataFrame):
            is_wrong = subject.faulty if callable(subject.faulty) else lambda _: False
            return list(map(key_of, result.filter(is_wrong).collect()))
        result = _streamed(result) if result.isStreaming else result
        if lacking := [name for name in columns if name not in result.columns]:
            result = result.withColumns(dict.fromkeys(lacking, F.lit(None)))
        return _wrong_keys(result, subject)
    except Exception as error:
        if subject.faulty is not None or isinstance(error, AnalysisException):
            raise
        return [_crash(error)]


def _options(given: Input) -> dict[str, Any]:
    return dict(given.reader_options)


def _streamed(stream: DataFrame) -> DataFrame:
    """Run the stream until it has read all of its files, and give what its sink then holds."""
    spark = stream.sparkSession
    with TemporaryDirectory() as checkpoints:

        def start(mode: str) -> Any:
            writer = stream.writeStream.queryName(_STREAMED).trigger(availableNow=True)
            return writer.start(None, "memory", mode, checkpointLocation=f"{checkpoints}/{mode}")

        try:
            query = start("complete")
        except AnalysisException:  # That mode is for aggregates alone.
            query = start("append")
        try:
            query.awaitTermination()
            return spark.table(_STREAMED)
        finally:
            query.stop()
            spark.catalog.dropTempView(_STREAMED)


def _wrong_keys(result: DataFrame, subject: Pipeline) -> list[str]:
    if callable(subject.faulty):
        wrong = filter(subject.faulty, result.collect())
        return sorted({repr(tuple(row[name] for name in subject.key)) for row in wrong})
    key = F.to_json(F.struct(*subject.key)) if subject.key else F.lit("")
    # The hash makes Spark compute every column, and no output has to come to the driver.
    values = [
        F.to_json(result[f"`{name}`"]) if "map<" in kind else result[f"`{name}`"]
        for name, kind in result.dtypes
    ]
    keys = F.collect_set(F.when(F.expr(subject.faulty or "false"), key))
    return sorted(result.agg(keys, F.max(F.xxhash64(*values))).collect()[0][0])


def _crash(error: Exception) -> str:
    """The kind of error, without the value that it quotes."""
    kinds = _PYTHON_ERROR.findall(str(error))[-1:] or _CONDITION.findall(str(error))
    return f"crash: {next(iter(kinds), type(error).__name__)}"
