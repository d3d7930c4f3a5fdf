"""A job with all three of the habits that `rowsift lint` reports."""

from pyspark.sql import functions as F


def job(orders):
    spark = orders.sparkSession
    local = orders.where(F.col("zip") == 10001)
    rows = local.collect()
    pairs = spark.sparkContext.parallelize([(row.product, row.quantity) for row in rows])
    prices = {product: 1 + product % 90 for product in range(300_000)}
    return pairs.map(lambda pair: pair[1] * prices[pair[0]])
