"""PySpark's own spilling mergers and hash partitioner, which are not part of its public API."""

from pyspark.shuffle import Aggregator, ExternalGroupBy, ExternalMerger, get_used_memory

from rowsift.spark.classic import portable_hash

__all__ = ["Aggregator", "ExternalGroupBy", "ExternalMerger", "get_used_memory", "portable_hash"]
