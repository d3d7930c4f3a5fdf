"""Sales by region."""

from pyspark.sql import functions as F


def job(orders, customers):
    joined = orders.join(customers, orders.customer == customers.id)
    return joined.groupBy("region").agg(F.sum("amount").alias("total"))
