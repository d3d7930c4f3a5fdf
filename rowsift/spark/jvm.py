"""Our private calls on Spark's core: its JVM, RDDs, shuffles and Hadoop files."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

from pyspark import Accumulator
from pyspark.accumulators import _accumulatorRegistry

from rowsift.spark.classic import RDD, SparkContext


class Split(NamedTuple):
    """The bytes of a file that one partition reads."""

    uri: str
    start: int
    length: int


def _classes(context: SparkContext) -> Any:
    return context._jvm


def hadoop_settings(context: SparkContext) -> Any:
    return context._jsc.hadoopConfiguration()


def _scala_context(context: SparkContext) -> Any:
    return context._jsc.sc()


def splits(text_file: RDD[str]) -> list[Split]:
    found = []
    for partition in text_file._jrdd.partitions():
        uri, _, span = partition.inputSplit().toString().rpartition(":")
        found.append(Split(uri, *map(int, span.split("+"))))
    return found


def only_partitions(rdd: RDD[Any], partitions: list[int]) -> RDD[Any]:
    """These partitions, in their own order. A filter in Python would still read the others."""
    classes, whole = _classes(rdd.context), rdd._jrdd
    wanted = classes.PythonUtils.toSeq(partitions).toSet()  # A Scala set is a predicate.
    pruned = classes.org.apache.spark.rdd.PartitionPruningRDD.create(whole.rdd(), wanted)
    return RDD(pruned.toJavaRDD(), rdd.context, rdd._jrdd_deserializer)


def read_through(rdd: RDD[Any], partitions: list[int]) -> None:
    """Compute these partitions within the JVM, and keep nothing."""
    only_partitions(rdd, partitions)._jrdd.count()


def codec(context: SparkContext, uri: str) -> Any:
    """The decompressor that Spark would use for this file, if any."""
    hadoop = _classes(context).org.apache.hadoop
    factory = hadoop.io.compress.CompressionCodecFactory(hadoop_settings(context))
    return factory.getCodec(hadoop.fs.Path(uri))


def open_file(context: SparkContext, uri: str) -> Any:
    """A Java stream of its bytes, decompressed. Spark SQL knows more suffixes than Hadoop."""
    apache = _classes(context).org.apache
    streams = apache.spark.sql.execution.datasources.CodecStreams
    return streams.createInputStream(hadoop_settings(context), apache.hadoop.fs.Path(uri))


def jobs_started(context: SparkContext) -> int:
    return int(_scala_context(context).dagScheduler().numTotalJobs())


def is_stopped(context: SparkContext) -> bool:
    return context._jsc is None or bool(_scala_context(context).isStopped())


def is_stage_running(context: SparkContext, stage: int) -> bool:
    return stage in context.statusTracker().getActiveStageIds()


def cancel_stage(context: SparkContext, stage: int, reason: str) -> None:
    """Its jobs fail with a message that holds the reason."""
    _scala_context(context).cancelStage(stage, reason)


def worker_memory_mb(rdd: RDD[Any]) -> int:
    return rdd._memory_limit()


def default_partitions(rdd: RDD[Any]) -> int:
    return rdd._defaultReducePartitions()


def forget(accumulator: Accumulator[Any]) -> None:
    _accumulatorRegistry.pop(accumulator.aid, None)


def next_rdd_id(context: SparkContext) -> int:
    return int(_scala_context(context).newRddId())


@contextmanager
def releasing(context: SparkContext) -> Iterator[list[RDD[Any]]]:
    """On exit, unpersist the RDDs made within, and delete the shuffles behind the listed ones."""
    first_id = next_rdd_id(context)
    results: list[RDD[Any]] = []
    try:
        yield results
    finally:
        if not is_stopped(context):
            for rdd_id, rdd in context._jsc.getPersistentRDDs().items():
                # A named RDD of the JVM's is the cache of a DataFrame, which is the user's.
                if rdd_id > first_id and (rdd.name() is None or "PythonRDD" in rdd.toString()):
                    rdd.unpersist(False)
            delete_shuffles(context, results, first_id)


def delete_shuffles(context: SparkContext, results: list[RDD[Any]], first_id: int) -> None:
    """Delete the shuffle files behind the RDDs, back to `first_id`. All caches are left alone."""
    rdds = [result._jrdd.rdd() for result in results]
    cleaner = _scala_context(context).cleaner()
    seen = set()
    while rdds and cleaner.isDefined():
        rdd = rdds.pop()
        rdd_id = rdd.id()
        if rdd_id < first_id or rdd_id in seen:
            continue
        seen.add(rdd_id)
        dependencies = rdd.dependencies()
        for position in range(dependencies.size()):
            dependency = dependencies.apply(position)
            if "ShuffleDependency" in dependency.toString():
                cleaner.get().doCleanupShuffle(dependency.shuffleId(), False)
            rdds.append(dependency.rdd())
