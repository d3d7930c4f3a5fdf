"""Compile the classes in `jvm_code`, each when it is first needed."""

from functools import cache
from typing import Any

from rowsift.spark.bridge import compiled
from rowsift.spark.classic import SparkContext

_BUILDS_ON = {
    "Outline": "Trees",
    "Rewriter": "Outline",
    "LocalRunner": "Rewriter",
    "Tolerant": "Outline",
    "Editor": "Tolerant",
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
    return compiled(name, _loader(jvm, _BUILDS_ON[name]) if name in _BUILDS_ON else None)
