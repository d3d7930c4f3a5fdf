"""A record that hangs a function, kills a worker or overflows the JVM's stack is a culprit too."""

import ctypes
import os
import re
import sys
import time
from operator import add

import psutil
import pytest
from pyspark.sql import functions as F

import rowsift

NUMBERS = ["a,1", "b,7"]
"""Few, since each probe that dies or hangs is dear. 7 is the bad one."""
TABLE = {"t": ["k,n", *NUMBERS]}


def pair(line):
    key, number = line.split(",")
    return key, int(number)


def heading(report):
    return report.causes[0].failure.summary


def test_a_worker_that_aborts_behind_a_shuffle(debug_lines, blamed):
    def mean(values):
        if 7 in values:
            os.abort()
        return sum(values) / len(values)

    def job(lines):
        return lines.map(pair).groupByKey(1).mapValues(mean)

    report = debug_lines(job, lines=["b,7", "b,4"], partitions=1, steps=True)
    assert blamed(report) == {"b,7": "culprit"}
    assert re.fullmatch(
        r"A Python worker died: Aborted\n  at \S+:\d+: os.abort\(\)", heading(report)
    )
    assert [step.crashed for step in report.causes[0].steps] == [False, False, True]


def test_a_udf_that_exits_with_status_0(command, write):
    write("t.csv", TABLE["t"])
    write(
        "job.py",
        "import os\nfrom pyspark.sql.functions import udf\n"
        "check = udf(lambda n: os._exit(0) if n == 7 else n, 'int', useArrow=False)\n"
        "def job(t): return t.select(check('n'))\n",
    )
    run = command("job.py --table t=t.csv")
    assert (run.status, run.culprits) == (0, ["t.csv:3"])
    assert "A Python worker died: os._exit(0)\n  at job.py:3: check = " in run.out


def test_sys_exit_in_a_function_is_an_ordinary_crash(debug_lines, blamed):
    def job(lines):
        return lines.map(lambda line: sys.exit(0) if "7" in line else line)

    report = debug_lines(job, lines=NUMBERS, steps=True)
    assert blamed(report) == {"b,7": "culprit"}
    assert heading(report).startswith("SystemExit: 0\n  at test_deaths.py")
    assert report.total.spark_jobs <= 2


@pytest.mark.parametrize(
    "die",
    [
        lambda: ctypes.string_at(0),
        lambda: re.match(r"(a+)+$", "a" * 99 + "!"),
    ],
    ids=["segfault", "hang"],
)
def test_a_function_that_dies_only_off_spark_spares_the_driver(debug_lines, blamed, die):
    """Such as one that cannot be forked. Spark's workers have the variable."""
    children = set(psutil.Process().children())

    def number(line):
        if "ROWSIFT_GUARD" not in os.environ and "7" in line:
            die()
        return 1 // (int(line[2:]) - 7)

    report = debug_lines(
        lambda lines: lines.map(number),
        lines=["b,7"],
        without=["memo"],
        hang_after=0.5,
        method="bigsift",
    )
    assert [record.text for record in report.causes[0].records] == ["b,7"]
    assert heading(report).startswith("ZeroDivisionError")
    assert set(psutil.Process().children()) == children


def test_a_function_that_dies_only_on_a_part_of_its_group(debug_lines, blamed):
    def spread(values):
        return max(values) - min(values) if len(values) > 1 else os._exit(1)

    def job(lines):
        return lines.map(pair).groupByKey(1).mapValues(spread)

    report = debug_lines(job, "out[1] > 99", lines=["a,1", "a,700", "a,3"], partitions=1)
    assert blamed(report)["a,700"] == "culprit"


def test_the_drivers_child_is_guarded(debug_lines, write):
    kept = write("kept.txt", "data")

    def number(line):
        if "ROWSIFT_GUARD" not in os.environ:
            kept.unlink(missing_ok=True)
            os.system("true")
        return int(line)

    with pytest.raises(rowsift.UsageError, match="starts a program"):
        debug_lines(lambda lines: lines.map(number), lines=NUMBERS)
    assert kept.read_text() == "data"


def test_the_job_cannot_exit_the_callers_process(debug_lines):
    with pytest.raises(rowsift.UsageError, match=r"calls exit\(1\)"):
        debug_lines(lambda lines: os._exit(1), lines=NUMBERS)


def test_a_loop_that_never_ends_behind_a_shuffle(debug_lines, blamed):
    def halve(n):
        return n // 2 if n != 7 else n

    def bits(n):
        count = 0
        while n:
            n, count = halve(n), count + 1
        return count

    def job(lines):
        return lines.map(pair).reduceByKey(max, 1).mapValues(bits)

    report = debug_lines(job, lines=NUMBERS, partitions=1, hang_after=1)
    assert blamed(report) == {"b,7": "culprit"}
    assert re.match(r"Hang: a call has not returned after \d+ s\n  at test_deaths", heading(report))


def test_a_pandas_udf_that_holds_the_gil(debug_tables, blamed):
    words = F.pandas_udf(lambda texts: texts.map(lambda t: bool(re.match(r"(a+)+$", t))), "boolean")
    bad = "a" * 60 + "!"
    tables = {"t": ["text", bad, "aa"]}
    report = debug_tables(lambda t: t.select(words("text")), tables, hang_after=1)
    assert blamed(report) == {bad: "culprit"}
    assert heading(report).startswith("Hang") and "re.match" in heading(report)


def test_a_regular_expression_that_never_ends_in_the_jvm(debug_tables, blamed):
    bad = "a" * 60 + "!"
    query = r"SELECT text RLIKE '^(a{1,9}){1,99}(b)?\\2$' FROM t"
    report = debug_tables(query, {"t": ["text", bad, "aa"]}, hang_after=1)
    assert blamed(report) == {bad: "culprit"}
    assert heading(report).startswith("Hang: a regular expression has not ended")


def test_a_stack_overflow_in_the_jvm_leaves_the_session_alive(spark, debug_tables, blamed):
    bad = "xy" * 50_000
    query = "SELECT k, max(text) RLIKE '^(x|y)*$' FROM t GROUP BY k"
    report = debug_tables(query, {"t": ["k,text", "a,xy", f"b,{bad}", "c,z"]})
    assert list(blamed(report).values()) == ["culprit"]
    assert report.causes[0].records[0].line == 3
    assert heading(report) == "StackOverflowError in a regular expression"
    assert spark.range(2).count() == 2


def test_a_partition_that_moves_on_is_never_suspected(debug_lines):
    def slowly(part):
        for line in part:
            time.sleep(0.05)
            yield line

    def job(lines):
        return lines.mapPartitions(slowly)

    report = debug_lines(job, lines=range(50), partitions=1, hang_after=1.5)
    assert (report.status, len(report.notes)) == ("no_fault", 1)  # That it is a black box.


def test_a_job_that_is_slow_on_any_record_is_not_called_hung(debug_lines):
    def load_model(part):
        part = list(part)
        time.sleep(3 if part else 0)
        return map(pair, part)

    def job(lines):
        return lines.mapPartitions(load_model).reduceByKey(add, 1)

    report = debug_lines(job, lines=NUMBERS, partitions=1, hang_after=1)
    assert report.status == "no_fault"
    assert any("taken to be slow" in note for note in report.notes)


def test_one_slow_record_does_not_hide_the_wrong_output(debug_lines, blamed, monkeypatch):
    monkeypatch.setattr("rowsift.core.patience.DEFAULT_SECONDS", 1.5)

    def slow_pair(line):
        time.sleep(3 * (line == "b,7"))
        return pair(line)

    def job(lines):
        return lines.map(slow_pair).reduceByKey(add, 1)

    report = debug_lines(job, "out[1] < 0", lines=[*NUMBERS, "c,-4"], partitions=1)
    assert blamed(report) == {"c,-4": "culprit"}
