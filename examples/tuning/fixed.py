"""The same job, with the fixes that `rowsift lint` gives."""

from pyspark.sql import functions as F


def job(orders):
    spark = orders.sparkSession
    local = orders.where(F.col("zip") == "10001")
    pairs = local.select("product", "quantity").rdd
    prices = spark.sparkContext.broadcast({product: 1 + product % 90 for product in range(300_000)})
    return pairs.map(lambda pair: pair[1] * prices.value[pair[0]])
