"""Turn a built-in oracle into a SQL condition on the outputs of a DataFrame job."""

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from rowsift.core.builtin_oracles import BuiltinOracle, FrozenOracle
from rowsift.core.errors import UsageError
from rowsift.core.report import OracleText
from rowsift.spark.catalyst import Node
from rowsift.spark.expressions import named, quoted
from rowsift.sql.keys import key_positions

_COPIES = "copies"


def freeze(oracle: BuiltinOracle, result: DataFrame) -> FrozenOracle:
    if oracle.value is not None and not isinstance(oracle.value, str):
        raise UsageError(f"for a DataFrame, the oracle {oracle.kind} takes a SQL expression")
    if oracle.kind == "duplicates":
        positions = [] if oracle.value else key_positions(Node.of(result), set()) or [0]
        names = oracle.value.split(",") if oracle.value else [result.columns[n] for n in positions]
        keys = [name.strip() for name in names]
        counted = F.count(F.lit(1)).alias(_COPIES)
        return FrozenOracle(
            f"{_COPIES} > 1",
            OracleText(unique_key=",".join(keys)),
            lambda frame: frame.groupBy(*map(named, keys)).agg(counted),
        )
    value = f"({oracle.value})" if oracle.value else quoted(result.columns[-1])
    number = f"nanvl(try_cast({value} AS double), NULL)"
    if oracle.kind == "missing":
        is_float = result.selectExpr(value).dtypes[0][1] in ("float", "double")
        faulty = f"{number if is_float else value} IS NULL"
    else:
        numbers = result.select(F.expr(number).alias("x"))
        stats = numbers.agg(F.min("x"), F.max("x"), F.median("x"), F.stddev_pop("x"))
        low, high = oracle.bounds(stats.collect()[0])
        faulty = f"{number} <= {low!r}D OR {number} >= {high!r}D"
    return FrozenOracle(faulty, OracleText(faulty))
