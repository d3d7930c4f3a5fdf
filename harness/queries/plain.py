"""Run a query and its oracle on plain Spark."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path

from pyspark.sql import SparkSession
from pyspark.sql import functions as F

from datagen.tpc.workload import QueryWorkload

Output = list[str]
"""The text of each value in an output row."""


@contextmanager
def views(spark: SparkSession, folder: Path, tables: Collection[str]) -> Iterator[None]:
    """Within this, each table's name stands for its files."""
    for table in tables:
        spark.read.parquet(str(folder / table)).createOrReplaceTempView(table)
    try:
        yield
    finally:
        for table in tables:
            spark.catalog.dropTempView(table)


def failing_outputs(spark: SparkSession, workload: QueryWorkload) -> list[Output]:
    """The outputs that the oracle rejects, over the session's views."""
    # As a filter, an oracle on the key would be pushed down, and spare most of the query.
    outputs = spark.sql(workload.sql).withColumn("faulty", F.expr(workload.faulty)).collect()
    return [list(map(str, row[:-1])) for row in outputs if row.faulty]
