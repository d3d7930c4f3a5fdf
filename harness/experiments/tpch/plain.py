"""Run a query and its oracle on plain Spark."""

from pyspark.sql import SparkSession
from pyspark.sql import functions as F

from harness.experiments.tpch.queries import TpchQuery


def failing_keys(spark: SparkSession, query: TpchQuery) -> list[str]:
    """The `repr` of each failing output's key, over the session's views."""
    # As a filter, an oracle on the key would be pushed down, and spare most of the query.
    outputs = spark.sql(query.sql).withColumn("faulty", F.expr(query.faulty)).collect()
    return [repr(tuple(row[column] for column in query.key)) for row in outputs if row.faulty]
