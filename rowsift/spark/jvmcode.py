"""The classes in `jvm_code` that work on Catalyst's trees."""

from typing import Any

from rowsift.spark.bridge import instance, loader


def new(name: str, *arguments: Any) -> Any:
    return trees().create(loader(name), name, list(arguments))


def trees() -> Any:
    return instance("Trees")
