"""Orders go from the landing folder through bronze and silver to a daily report."""

import argparse

from cleaning import cleaned
from pyspark.sql import SparkSession
from pyspark.sql import functions as F


def bronze(spark, lake):
    orders = spark.read.csv(f"{lake}/landing/orders", header=True)
    orders.write.parquet(f"{lake}/bronze/orders", mode="overwrite")
    print(f"bronze: {orders.count()} orders")


def silver(spark, lake):
    orders = cleaned(spark.read.parquet(f"{lake}/bronze/orders"))
    products = spark.read.json(f"{lake}/landing/products.jsonl")
    sales = orders.join(products, "sku").cache()
    sales.write.parquet(f"{lake}/silver/sales", mode="overwrite", partitionBy="day")
    print(f"silver: {sales.count()} sales")


def gold(spark, lake):
    sales = spark.read.parquet(f"{lake}/silver/sales")
    priced = sales.withColumn("price", F.col("amount") / F.col("quantity"))
    daily = priced.groupBy("day", "category").agg(
        F.sum("amount").alias("revenue"), F.max("price").alias("top_price")
    )
    daily.write.parquet(f"{lake}/gold/daily", mode="overwrite")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--lake", required=True)
    lake = parser.parse_args().lake
    spark = SparkSession.builder.config("spark.sql.shuffle.partitions", 4).getOrCreate()
    try:
        for stage in (bronze, silver, gold):
            stage(spark, lake)
    finally:
        spark.stop()


if __name__ == "__main__":
    main()
