"""Compile the classes in `jvm_code`, each when it is first needed."""

from functools import cache
from importlib.resources import files
from typing import Any

from pyspark import SparkContext

from rowsift.spark.bridge import java

_BUILDS_ON = {
    "Outline": "Trees",
    "Rewriter": "Outline",
    "LocalRunner": "Rewriter",
    "Tolerant": "Outline",
    "Cells": "Rewriter",
    "Flow": "Trees",
}


def new(name: str, *arguments: Any) -> Any:
    return trees().create(_loader(SparkContext._jvm, name), name, list(arguments))


def trees() -> Any:
    return _trees(SparkContext._jvm)


@cache
def _trees(jvm: Any) -> Any:
    return _loader(jvm, "Trees").loadClass("Trees").newInstance()


@cache
def _loader(jvm: Any, name: str) -> Any:
    compiler = java("org.codehaus.janino.SimpleCompiler")()
    if name in _BUILDS_ON:
        compiler.setParentClassLoader(_loader(jvm, _BUILDS_ON[name]))
    compiler.cook((files(__package__) / "jvm_code" / f"{name}.java").read_text("utf-8"))
    return compiler.getClassLoader()
