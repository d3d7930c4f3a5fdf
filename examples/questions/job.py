from pyspark.sql import functions as F


def job(orders, shops):
    items = orders.select("shop", F.explode("items").alias("item"))
    return (
        items.where(F.col("item.qty") > 0)
        .withColumn("value", F.col("item.qty") * F.col("item.price"))
        .join(shops, "shop")
        .groupBy("region")
        .agg(F.sum("value").alias("revenue"))
    )
