"""Choose the oracle that fits a job's result.

The result decides, and not the backend: a job over lines may give a DataFrame, and one over tables
may give an RDD or a list. A job from RDDs to an RDD runs no code of `sql`.
"""

from typing import Any

from pyspark.sql import DataFrame

from rowsift.core.builtin_oracles import BuiltinOracle, FrozenOracle
from rowsift.core.errors import UsageError
from rowsift.core.meter import Meter
from rowsift.core.oracle import Oracle, Test
from rowsift.rdd import builtin_oracles as rdd_oracles
from rowsift.rdd.oracle import RddOracle
from rowsift.spark.classic import RDD
from rowsift.sql import builtin_oracles as sql_oracles
from rowsift.sql.oracle import FrameOracle


def oracle_for(
    result: Any, faulty: Test | str | None, key: Test | str | None, meter: Meter
) -> Oracle:
    if isinstance(result, DataFrame):
        return FrameOracle(result, faulty, key, meter)
    return RddOracle.of(faulty, key)


def freeze(oracle: BuiltinOracle, result: Any) -> FrozenOracle:
    """Compute a built-in oracle's thresholds from the result of the full run."""
    if isinstance(result, DataFrame):
        return sql_oracles.freeze(oracle, result)
    if isinstance(result, RDD):
        return rdd_oracles.freeze(oracle, result)
    raise UsageError(f"the oracle {oracle.kind} needs a job that gives an RDD or a DataFrame")
