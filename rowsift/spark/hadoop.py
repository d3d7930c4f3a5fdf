"""Calls on Hadoop's file systems."""

from typing import Any

from pyspark import SparkContext

from rowsift.spark.bridge import java, scala_context

PATH = "org.apache.hadoop.fs.Path"


def path(text: str) -> Any:
    return java(PATH)(text)


def file_system(context: SparkContext, uri: str) -> Any:
    return path(uri).getFileSystem(scala_context(context).hadoopConfiguration())


def working_folder(context: SparkContext) -> str:
    """As a URI. Relative paths start there."""
    return str(file_system(context, ".").getWorkingDirectory().toString())


def exists(context: SparkContext, uri: str) -> bool:
    return bool(file_system(context, uri).exists(path(uri)))
