"""Turn a built-in oracle into a function of the outputs of an RDD job."""

from operator import add
from typing import Any

from rowsift.core.builtin_oracles import BuiltinOracle, FrozenOracle
from rowsift.core.oracle import compile_test
from rowsift.core.report import OracleText
from rowsift.spark.classic import RDD

_MEDIAN_SAMPLE = 100_000
_SECOND = "out[1] if isinstance(out, tuple) and len(out) == 2 else out"


def freeze(oracle: BuiltinOracle, result: RDD[Any]) -> FrozenOracle:
    given = oracle.value or ("out[0]" if oracle.kind == "duplicates" else _SECOND)
    value, text = compile_test(given, oracle.kind), given if isinstance(given, str) else None
    if oracle.kind == "duplicates":
        return FrozenOracle(
            lambda out: out[1] > 1,
            OracleText(unique_key=text),
            lambda rdd: rdd.map(lambda out: (value(out), 1)).reduceByKey(add),
        )
    if oracle.kind == "missing":
        condition = "x is None or x != x"
    else:
        numbers = result.map(value).filter(lambda x: isinstance(x, int | float) and x == x)
        stats = numbers.cache().stats()
        share = min(1.0, _MEDIAN_SAMPLE / max(stats.count(), 1))
        sample = sorted(numbers.sample(False, share, 0).collect())
        median = sample[len(sample) // 2] if sample else None
        low, high = oracle.bounds((stats.min(), stats.max(), median, stats.stdev()))
        condition = f"x is not None and (x <= {low!r} or x >= {high!r})"
    is_wrong = compile_test(f"(lambda x: {condition})(out)", oracle.kind)
    written = text and f"(lambda x: {condition})({text})"
    return FrozenOracle(lambda out: is_wrong(value(out)), OracleText(written))
