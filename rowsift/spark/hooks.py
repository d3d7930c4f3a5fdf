"""The private places in PySpark at which a job's calls can be watched."""

import sys
from collections.abc import Callable
from typing import Any

from pyspark.sql.udf import UserDefinedFunction

from rowsift.spark.classic import RDD, ClassicFrame

TASK_PICKLING = {sys.modules[RDD.__module__]: ["_prepare_for_python_RDD"]}
"""The function that pickles every command for the workers, by module and name."""

UDF_PICKLE = UserDefinedFunction, "_judf"
"""The property in which a UDF caches its pickled function."""


def pickle_udf(udf: Any) -> Any:
    """The value of that property, computed anew and not cached."""
    return udf._create_judf(udf.func)


def rdd_conversion() -> Callable[[Any], Any]:
    """The function behind the cached property `DataFrame.rdd`."""
    cached = vars(ClassicFrame)["rdd"]
    convert: Callable[[Any], Any] = getattr(cached, "func", None) or cached.fget
    return convert
