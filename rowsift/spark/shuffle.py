"""PySpark's own spilling mergers and hash partitioner, which are not part of its public API."""

from pyspark.core.rdd import portable_hash
from pyspark.shuffle import Aggregator, ExternalGroupBy, ExternalMerger, get_used_memory

__all__ = ["Aggregator", "ExternalGroupBy", "ExternalMerger", "get_used_memory", "portable_hash"]
