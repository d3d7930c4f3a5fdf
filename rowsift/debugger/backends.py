"""Choose the backend. No other part of the debugger asks which kind of job it has."""

from collections.abc import Callable, Mapping
from typing import Any

from pyspark.sql import DataFrame

from rowsift.core.backend import Backend
from rowsift.core.options import Options
from rowsift.debugger.runner import JobRunner
from rowsift.inputs.spec import Input, Table
from rowsift.rdd.backend import RddBackend
from rowsift.spark.classic import RDD
from rowsift.sql.backend import SqlBackend


def choose_backend(
    inputs: Mapping[str, Input],
    runner: JobRunner,
    options: Options,
    note: Callable[[str], None],
    to_release: list[RDD[Any]],
) -> Backend:
    if not inputs or any(isinstance(given, Table | DataFrame) for given in inputs.values()):
        return SqlBackend(runner, options, runner.meter, note, runner.spark)
    return RddBackend(runner, options, runner.meter, note, to_release)
