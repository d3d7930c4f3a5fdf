"""On random chains of operators, the in-process and the instrumented runs equal plain Spark's."""

from operator import add

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rowsift.core.backend import Granularity
from rowsift.core.subset import Subset
from rowsift.inputs.scanned import ScannedSource
from rowsift.rdd import local
from rowsift.rdd.lineage.backward import trace
from rowsift.rdd.lineage.capture import Capture
from rowsift.rdd.oracle import RddOracle
from rowsift.rdd.plan import record
from rowsift.spark import jvm


def total(pair):
    return (pair[0] or 0) + 2 * (pair[1] or 0)


def extended(values, more):
    values.extend(more)
    return values


# Each takes two RDDs of (key, number), and gives one.
OPERATORS = {
    "map": lambda a, b: a.map(lambda p: (p[1] % 3 or None, p[1] + 1)),
    "flatMap": lambda a, b: a.flatMap(lambda p: [p, ((p[0], None), 1)][: p[1] % 3]),
    "filter": lambda a, b: a.filter(lambda p: p[1] != 2),
    "mapValues": lambda a, b: a.mapValues(lambda v: v * 3 % 7),
    "flatMapValues": lambda a, b: a.flatMapValues(lambda v: range(v % 3)),
    "values, keyBy": lambda a, b: a.values().keyBy(lambda v: str(v % 2)),
    "keys": lambda a, b: a.keys().map(lambda k: (k, 1)),
    "reduceByKey": lambda a, b: a.reduceByKey(add),
    "groupByKey": lambda a, b: a.groupByKey(3).mapValues(lambda vs: len(vs) + max(vs)),
    "groupBy": lambda a, b: a.groupBy(lambda p: p[1] % 2).mapValues(len),
    "aggregateByKey": lambda a, b: a.aggregateByKey(
        [], lambda vs, v: extended(vs, [v]), extended
    ).mapValues(sum),
    "foldByKey": lambda a, b: a.foldByKey(0, max),
    "combineByKey": lambda a, b: a.combineByKey(
        lambda v: {v}, lambda s, v: s | {v}, set.union
    ).mapValues(len),
    "distinct": lambda a, b: a.distinct(),
    "union": lambda a, b: a.union(b),
    "self-union": lambda a, b: a + a,
    "sortBy": lambda a, b: a.sortBy(lambda p: p[1], ascending=False),
    "cogroup": lambda a, b: a.cogroup(b).mapValues(lambda both: total([*map(sum, both)])),
    "join": lambda a, b: a.join(b, 2).mapValues(total),
    "leftOuterJoin": lambda a, b: a.leftOuterJoin(b, 2).mapValues(total),
    "rightOuterJoin": lambda a, b: a.rightOuterJoin(b, 2).mapValues(total),
    "fullOuterJoin": lambda a, b: a.fullOuterJoin(b, 2).mapValues(total),
}

pairs = st.lists(st.tuples(st.sampled_from([0, 1, "0", None]), st.integers(0, 5)), max_size=8)
A = [(n % 3, n) for n in range(7)] + [(0, 0)]
B = [(1, 4), (1, 5), (2, 1), (9, 2)]


def check(spark, names, a, b, per_record):
    def job(a, b):
        for name in names:
            a = OPERATORS[name](a, b)
        return a

    context = spark.sparkContext
    rdds = context.parallelize(a, 2), context.parallelize(b, 1)
    expected = sorted(map(repr, job(*rdds).collect()))
    plan = record(job, ["a", "b"])
    assert sorted(map(repr, local.run(plan, {0: a, 1: b}))) == expected

    with jvm.releasing(context) as to_release:
        sources = [ScannedSource("", origin, rdd, []) for origin, rdd in enumerate(rdds)]
        capture = Capture(plan, sources, Granularity(per_record, True), Subset(), to_release)
        outputs = capture.run(RddOracle(lambda out: True, key=repr))
        assert sorted(output.key for output in outputs) == expected
        if per_record and outputs:
            (traced,) = trace(capture, outputs[-1:])
            given = {s.origin: s.values(traced.of_origin(s.origin)) for s in sources}
            return outputs[-1].key, [*map(repr, local.run(plan, given))]
    return None


@pytest.mark.parametrize("name", OPERATORS)
def test_each_operator_and_its_trace(spark, name):
    output, from_its_trace = check(spark, [name], A, B, per_record=True)
    assert output in from_its_trace


@settings(max_examples=15)
@given(
    st.lists(st.sampled_from(list(OPERATORS)), min_size=2, max_size=4), pairs, pairs, st.booleans()
)
def test_random_chains(spark, names, a, b, per_record):
    check(spark, names, a, b, per_record)


def test_a_loop_variable_has_the_value_that_spark_would_see(spark):
    def job(a):
        for factor in (2, 5):
            a = a.mapValues(lambda v: v * factor).reduceByKey(add)  # noqa: B023
        return a

    expected = job(spark.sparkContext.parallelize(A, 1)).collect()
    assert sorted(local.run(record(job, ["a"]), {0: A})) == sorted(expected)
