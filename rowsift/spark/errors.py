"""The errors that Spark's calls raise. Those of Py4J exist only where the driver has a JVM."""

from pyspark.errors import PySparkException

from rowsift.spark.classic import Py4JError, Py4JJavaError

__all__ = ["SPARK_ERRORS", "Py4JJavaError"]

SPARK_ERRORS = (Py4JError, PySparkException)
"""Whatever a call into Spark raises, on Python's side or the JVM's."""
