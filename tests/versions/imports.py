"""Import every module of rowsift, which must work with `pyspark-client` alone too."""

import importlib
import pkgutil

import rowsift

for module in pkgutil.walk_packages(rowsift.__path__, "rowsift."):
    if module.name != "rowsift.__main__":
        importlib.import_module(module.name)
