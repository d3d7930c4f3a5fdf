"""The private Spark call that drops partitions of an RDD, for which PySpark has no method."""

from collections.abc import Sequence
from typing import Any

from pyspark import RDD


def only_partitions(rdd: RDD[Any], kept: Sequence[int]) -> RDD[Any]:
    classes: Any = rdd.context._jvm
    # A Scala set is also the function that tests for its members.
    wanted = classes.PythonUtils.toSeq(list(kept)).toSet()
    pruned = classes.org.apache.spark.rdd.PartitionPruningRDD.create(rdd._jrdd.rdd(), wanted)
    return RDD(pruned.toJavaRDD(), rdd.context, rdd._jrdd_deserializer)
