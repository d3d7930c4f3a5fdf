from pyspark.sql import functions as F


def cleaned(orders):
    """A cancelled order has no quantity, and is no sale."""
    return orders.filter(F.col("status") != "cancelled").select(
        "order_id",
        F.upper(F.trim("sku")).alias("sku"),
        F.to_date("ordered_at").alias("day"),
        F.col("quantity").cast("int"),
        F.col("amount").cast("decimal(10, 2)"),
    )
