"""The jobs, each over a table of sales, with the amount that is bad for it."""

from collections.abc import Callable
from dataclasses import dataclass
from operator import add
from typing import Any

from pyspark import RDD
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

NOT_A_NUMBER = "n/a"
HUGE_REFUND = "-1000000000"


@dataclass(frozen=True)
class StressJob:
    """A job, and the oracle that it needs unless a bad row makes it crash."""

    run: Callable[..., Any]
    bad_amount: str
    faulty: str | Callable[[Any], bool] | None = None
    reads_lines: bool = False


def totals(sales: DataFrame) -> DataFrame:
    return sales.groupBy("shop").agg(F.sum(F.col("amount").cast("int")).alias("total"))


def udf_totals(sales: DataFrame) -> DataFrame:
    parsed = F.udf(lambda amount: int(amount), "int")
    return sales.groupBy("shop").agg(F.sum(parsed("amount")).alias("total"))


def rdd_totals(sales: "RDD[str]") -> "RDD[tuple[str, int]]":
    fields = sales.map(lambda line: line.split(","))
    return fields.map(lambda sale: (sale[1], int(sale[2]))).reduceByKey(add)


def wide(sales: DataFrame) -> DataFrame:
    return sales.selectExpr("id", *(f"{name} * 2 AS {name}" for name in sales.columns[2:]))


def chain(steps: int) -> Callable[[DataFrame], DataFrame]:
    def job(sales: DataFrame) -> DataFrame:
        last = "amount"
        for step in range(steps):
            sales = sales.withColumn(f"step{step}", F.col(last) + 1)
            last = f"step{step}"
        return sales

    return job


def job_named(name: str, size: int) -> StressJob:
    return {
        "cast": StressJob(totals, NOT_A_NUMBER),
        "udf": StressJob(udf_totals, NOT_A_NUMBER),
        "total": StressJob(totals, HUGE_REFUND, "total < 0"),
        "rdd_cast": StressJob(rdd_totals, NOT_A_NUMBER, reads_lines=True),
        "rdd_total": StressJob(rdd_totals, HUGE_REFUND, lambda pair: pair[1] < 0, reads_lines=True),
        "wide": StressJob(wide, HUGE_REFUND, "amount < 0"),
        "chain": StressJob(chain(size), HUGE_REFUND, f"step{size - 1} < 0"),
    }[name]
