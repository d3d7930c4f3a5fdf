"""The private places in PySpark at which a job's calls can be watched."""

from collections.abc import Callable
from typing import Any

from pyspark.core import rdd
from pyspark.sql.classic.dataframe import DataFrame as ClassicDataFrame
from pyspark.sql.udf import UserDefinedFunction

__all__ = ["TASK_PICKLING", "UDF_PICKLE", "ClassicDataFrame", "pickle_udf", "rdd_conversion"]

TASK_PICKLING = {rdd: ["_prepare_for_python_RDD"]}
"""The function that pickles every command for the workers, by module and name."""

UDF_PICKLE = UserDefinedFunction, "_judf"
"""The property in which a UDF caches its pickled function."""


def pickle_udf(udf: Any) -> Any:
    """The value of that property, computed anew and not cached."""
    return udf._create_judf(udf.func)


def rdd_conversion() -> Callable[[Any], Any]:
    """The function behind the cached property `DataFrame.rdd`."""
    convert: Callable[[Any], Any] = vars(ClassicDataFrame)["rdd"].func
    return convert
