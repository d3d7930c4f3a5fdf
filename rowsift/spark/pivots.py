"""Read the values that Spark found for a pivot, and give them to another."""

from typing import Any

from pyspark.sql import GroupedData

from rowsift.spark.bridge import column_of
from rowsift.spark.catalyst import _seq, listed


def values_of(pivoted: GroupedData) -> list[Any]:
    """As the JVM's own columns, so that they keep their types."""
    plan = pivoted._jgd.count().queryExecution().logical()
    return [column_of(value) for value in listed(plan.pivotValues())]


def pivoted(grouped: GroupedData, column: str, values: list[Any]) -> GroupedData:
    return GroupedData(grouped._jgd.pivot(column, _seq(values)), grouped._df)
