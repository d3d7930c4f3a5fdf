"""What PySpark's objects hold of the data that a call on them works on."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

from pyspark.serializers import UTF8Deserializer
from pyspark.sql import (
    DataFrame,
    DataFrameStatFunctions,
    DataFrameWriter,
    DataFrameWriterV2,
    GroupedData,
    SparkSession,
)
from pyspark.sql.streaming.query import StreamingQuery

from rowsift.spark import functions
from rowsift.spark.bridge import dataset_of, find, java
from rowsift.spark.catalyst import Node
from rowsift.spark.classic import RDD, PipelinedRDD
from rowsift.spark.errors import SPARK_ERRORS


def data_in(value: Any) -> DataFrame | RDD[Any] | None:
    if isinstance(value, DataFrameWriter | DataFrameWriterV2 | GroupedData):
        return value._df
    if isinstance(value, DataFrameStatFunctions):
        return value.df
    return value if isinstance(value, DataFrame | RDD) else None


def stream_of(value: Any) -> Callable[[], DataFrame] | None:
    """For a query that has been started, the way to the rows that it gives to its sink."""
    if not isinstance(value, StreamingQuery):
        return None
    return lambda: Node(value._jsq.streamingQuery().analyzedPlan()).frame(SparkSession.active())


def writers_own(writer: DataFrameWriter | DataFrameWriterV2) -> str | None:
    """The table or the path that a writer was given before the call that writes."""
    is_v2 = isinstance(writer, DataFrameWriterV2)
    with suppress(*SPARK_ERRORS):
        own = getattr(writer, "_jwriter" if is_v2 else "_jwrite")
        field = own.getClass().getDeclaredField("tableName" if is_v2 else "extraOptions")
        field.setAccessible(True)
        if is_v2:
            return str(field.get(own).mkString("."))
        path = field.get(own).get("path")
        return str(path.get()) if path.isDefined() else None
    return None


def pipeline_of(rdd: RDD[Any]) -> tuple[RDD[Any], Any] | None:
    """The RDD that a chain of Python steps reads, and the steps as one function of a partition."""
    if not isinstance(rdd, PipelinedRDD):
        return None
    source = rdd.prev
    while isinstance(source, PipelinedRDD) and source._prev_jrdd is rdd._prev_jrdd:
        source = source.prev
    return source, rdd.func


def text_path(rdd: RDD[Any]) -> str | None:
    """What `textFile` was given, if it made the RDD."""
    reader = rdd._jrdd_deserializer
    if isinstance(reader, UTF8Deserializer) and reader.use_unicode:
        source = rdd._jrdd.rdd().dependencies().head().rdd()
        return str(source.name()) if source.getClass().getSimpleName() == "HadoopRDD" else None
    return None


def literals(frame: DataFrame) -> set[tuple[str, str]]:
    """The constants in its plan: the name of each one's type, and its value as text."""
    found = find(dataset_of(frame), "sql.catalyst.expressions.Literal")
    return {(str(each.dataType().typeName()), str(each.toString())) for each in found}


def pickled_functions(data: DataFrame | RDD[Any]) -> list[bytes | None]:
    """The Python functions behind it. None stands for one that uses a broadcast."""
    holder = dataset_of(data) if isinstance(data, DataFrame) else data._jrdd
    as_bytes = java("scala.reflect.ClassTag").Byte()
    return [
        bytes(each.command().toArray(as_bytes)) if each.broadcastVars().isEmpty() else None
        for each in functions.held_by(holder)
    ]
