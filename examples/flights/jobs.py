from pyspark.sql import Window
from pyspark.sql import functions as F


def wind(weather):
    metric = weather.withColumn("kmh", F.round(F.col("wind_speed") * 1.609))
    return metric.groupBy("origin", "day").agg(F.max("kmh").alias("peak_kmh"))


def delays(flights, airports):
    return (
        flights.where(F.col("arr_delay").isNotNull())
        .join(airports, flights.dest == airports.faa)
        .groupBy("dest", "name")
        .agg(F.avg("arr_delay").alias("delay"))
    )


def zones(flights, airports):
    located = flights.join(airports, flights.dest == airports.faa, "left")
    return located.select("carrier", "flight", "dest", "tzone")


def largest(planes):
    by_size = Window.partitionBy("manufacturer").orderBy(F.desc("seats"))
    return planes.withColumn("place", F.rank().over(by_size))
