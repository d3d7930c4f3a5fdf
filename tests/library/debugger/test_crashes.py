"""A crash is reduced to records that crash for the full run's reason, not for one of their own."""

from operator import add

import pytest
from pyspark.sql import functions as F

import rowsift


def pair(line):
    key, value = line.split(",")
    return key, int(value)


# Every group has pairs that cancel, but only group z sums to zero.
CANCELLING = [f"k{n % 5},{(5, -5, 3)[n % 3]}" for n in range(90)]
CANCELLING[20:20] = ["z,8"]
CANCELLING[70:70] = ["z,-8"]


@pytest.mark.parametrize("method", ["rowsift", "bigsift", "dd"])
def test_a_record_that_does_not_parse(debug_lines, blamed, method):
    lines = [f"k{n % 3},{n}" for n in range(12)] + ["k1,"] + ["k2,5"] * 3
    report = debug_lines(lambda lines: lines.map(pair).reduceByKey(add), lines=lines, method=method)
    assert list(blamed(report)) == ["k1,"]
    failure = report.causes[0].failure
    assert failure.kind == "crash"
    assert failure.summary.startswith("ValueError: invalid literal")
    assert failure.summary.endswith("return key, int(value)")


def test_a_stray_stop_iteration_is_a_crash_as_on_spark(debug_lines, blamed):
    def job(lines):
        return lines.map(lambda line: next(iter(line.split())))

    assert list(blamed(debug_lines(job, lines=["a", "b", "", "c"]))) == [""]


def test_the_group_that_cancels_in_the_full_run(debug_lines, blamed):
    def job(lines):
        return lines.map(pair).reduceByKey(add).mapValues(lambda total: 1 / total)

    report = debug_lines(job, lines=CANCELLING, steps=True)
    assert set(blamed(report)) == {"z,8", "z,-8"}
    assert [(s.operator, s.crashed) for s in report.causes[0].steps] == [
        ("map(pair)", False),
        ("combine by key", False),
        ("mapValues", True),
    ]


@pytest.mark.parametrize(
    "query",
    [
        "SELECT k, 1 / sum(v) FROM t GROUP BY k",
        "SELECT max(r) FROM (SELECT k, 1 / sum(v) AS r FROM t GROUP BY k)",
        "SELECT k, v / sum(v) OVER (PARTITION BY k) FROM t",
    ],
)
def test_the_group_that_cancels_in_a_query(debug_tables, blamed, query):
    report = debug_tables(query, {"t": ["k,v", *CANCELLING]})
    assert set(blamed(report)) == {"z,8", "z,-8"}
    assert "DIVIDE_BY_ZERO" in report.causes[0].failure.summary


def test_a_group_that_is_too_small_only_in_a_subset(debug_lines, blamed):
    def job(lines):
        return lines.map(pair).groupByKey().mapValues(lambda values: sorted(values)[1])

    lines = [f"k{n % 4},{n}" for n in range(30)] + ["lonely,1"] + ["k1,5"] * 9
    assert list(blamed(debug_lines(job, lines=lines))) == ["lonely,1"]


def test_an_input_that_is_empty_or_short_only_in_a_subset(debug_lines, blamed):
    def job(lines):
        header = lines.first()
        return lines.filter(lambda line: line != header).map(pair)

    report = debug_lines(job, lines=["k,v", *["a,1"] * 5, "b,x", "c,2"])
    assert blamed(report)["b,x"] == "culprit"


ORDERS = [f"c{n % 6},{n}" for n in range(40)]
NAMES = [f"c{n},name{n}" for n in range(6)]
JOINS = {
    "a real orphan": ([*ORDERS[:30], "c9,1", *ORDERS[30:]], NAMES, {"c9,1"}),
    "a partner's null": (["c6,1", *ORDERS][::-1], [*NAMES, "c6,"], {"c6,1", "c6,"}),
}


@pytest.mark.parametrize(("orders", "names", "cause"), JOINS.values(), ids=JOINS)
def test_a_join_partner_gone_is_not_the_answer(debug_lines, blamed, orders, names, cause):
    def job(orders, names):
        named = names.map(lambda line: line.split(",")).map(lambda f: (f[0], f[1] or None))
        return orders.map(pair).leftOuterJoin(named).mapValues(lambda both: both[1].upper())

    assert set(blamed(debug_lines(job, inputs={"orders": orders, "names": names}))) == cause


@pytest.mark.parametrize(("orders", "names", "cause"), JOINS.values(), ids=JOINS)
def test_a_join_partner_gone_from_a_table(debug_tables, blamed, orders, names, cause):
    def job(orders, names):
        return orders.join(names, "c", "left").select(F.udf(lambda name: name.upper())("name"))

    report = debug_tables(job, {"orders": ["c,n", *orders], "names": ["c,name", *names]})
    assert set(blamed(report)) == cause
    assert "name.upper()" in report.causes[0].failure.summary


@pytest.mark.parametrize(
    ("query", "bad", "condition"),
    [
        ("SELECT k, CAST(v AS int) AS n FROM t", "k1,12x", "CAST_INVALID_INPUT"),
        ("SELECT k, sum(CAST(v AS int)) FROM t GROUP BY k", "k1,12x", "CAST_INVALID_INPUT"),
        ("SELECT k, v * 2 FROM t", "k1,2000000000", "ARITHMETIC_OVERFLOW"),
    ],
)
def test_ansi_errors(debug_tables, blamed, query, bad, condition):
    rows = ["k,v", *[f"k{n % 3},{n}" for n in range(20)], bad, "k2,1"]
    # The oracle reads another column: the failing one must be computed all the same.
    report = debug_tables(query, {"t": rows}, "k = 'none'")
    assert blamed(report) == {bad: "culprit"}
    assert condition in report.causes[0].failure.summary


@pytest.mark.parametrize(
    ("name", "content", "options"),
    [
        ("t.csv", "a,b\n1,2\n3,4\n\n5,x\n7,8\n", {"schema": "a int, b int"}),
        ("t.jsonl", '{"a":1}\n{"a":2}\n\n{"a":3}\n{"a":5,\n{"a":4}\n', {}),
    ],
)
def test_a_malformed_record(spark, write, blamed, name, content, options):
    table = rowsift.table(write(name, content), mode="FAILFAST", **options)
    report = rowsift.debug("SELECT * FROM t", {"t": table}, spark=spark)
    assert list(blamed(report)) == [content.splitlines()[4]]
    assert report.causes[0].records[0].line == 5


def test_a_job_that_crashes_on_any_input_blames_no_record(debug_lines):
    def job(lines):
        return lines.map(pair).reduceByKeys(add)

    report = debug_lines(job, lines=["a,1"] * 10)
    assert (report.status, report.causes) == ("unexplained", [])
    assert "reduceByKeys" in report.failures[0].summary
