"""A script with a check of its own: no flight leaves more than twelve hours late."""

from pathlib import Path

from pyspark.sql import SparkSession
from pyspark.sql import functions as F

spark = SparkSession.builder.getOrCreate()
path = Path(__file__).with_name("flights.csv").resolve()
flights = spark.read.csv(str(path), header=True, inferSchema=True)
worst = flights.groupBy("carrier").agg(F.max(F.col("dep_delay") / 60).alias("hours"))
assert worst.where("hours > 12").count() == 0, "a delay of over twelve hours"
worst.show()
