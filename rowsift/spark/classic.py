"""The classes of a PySpark that has a JVM, which `pyspark-client` lacks.

There, each name is a class without instances: modules still import, and `isinstance` is false.
"""

from importlib import import_module
from types import GenericAlias
from typing import TYPE_CHECKING, Any

__all__ = [
    "HAS_JVM",
    "RDD",
    "Broadcast",
    "ClassicFrame",
    "JavaClass",
    "JavaMember",
    "JavaObject",
    "JavaPackage",
    "PipelinedRDD",
    "Py4JError",
    "Py4JJavaError",
    "SparkContext",
    "portable_hash",
]

HAS_JVM = hasattr(import_module("pyspark"), "SparkContext")


def _found(name: str, *modules: str, base: type = object) -> Any:
    """From the first module that has it."""
    for module in modules:
        try:
            return getattr(import_module(module), name)
        except (ImportError, AttributeError):
            continue
    return type(name, (base,), {"__class_getitem__": classmethod(GenericAlias)})


if TYPE_CHECKING:
    from py4j.java_gateway import JavaClass, JavaMember, JavaObject, JavaPackage
    from py4j.protocol import Py4JError, Py4JJavaError
    from pyspark import RDD, Broadcast, SparkContext
    from pyspark.core.rdd import PipelinedRDD, portable_hash
    from pyspark.sql.classic.dataframe import DataFrame as ClassicFrame
else:
    RDD = _found("RDD", "pyspark")
    Broadcast = _found("Broadcast", "pyspark")
    SparkContext = _found("SparkContext", "pyspark")
    PipelinedRDD = _found("PipelinedRDD", "pyspark.rdd")
    portable_hash = _found("portable_hash", "pyspark.rdd")
    # The class that has the methods. Since 4.0, `pyspark.sql.DataFrame` only declares them.
    ClassicFrame = _found("DataFrame", "pyspark.sql.classic.dataframe", "pyspark.sql")
    JavaClass = _found("JavaClass", "py4j.java_gateway")
    JavaMember = _found("JavaMember", "py4j.java_gateway")
    JavaObject = _found("JavaObject", "py4j.java_gateway")
    JavaPackage = _found("JavaPackage", "py4j.java_gateway")
    Py4JError = _found("Py4JError", "py4j.protocol", base=Exception)
    Py4JJavaError = _found("Py4JJavaError", "py4j.protocol", base=Py4JError)
