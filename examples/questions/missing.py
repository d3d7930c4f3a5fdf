from pyspark.sql import functions as F


def job(pay, rates):
    return (
        pay.where(F.col("amount") > 0)
        .join(rates, "currency")
        .groupBy("shop")
        .agg(F.sum(F.col("amount") * F.col("rate")).alias("pounds"))
    )
