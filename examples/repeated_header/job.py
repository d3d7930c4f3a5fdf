"""Revenue by product, from monthly files that were joined with `cat`."""

from pyspark.sql import functions as F


def job(sales):
    revenue = F.col("units") * F.col("price")
    return sales.groupBy("product").agg(F.sum(revenue).alias("revenue"))
