"""Crash culprits: found, skipped and repaired."""

import logging
import os
from operator import add
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pyspark import RDD, TaskContext
from summing import pair, sums

from rowsift.interactive import SKIP, JobCrashed
from rowsift.interactive.crash_policy import MOST_LISTED, CrashPolicy
from rowsift.interactive.folding import MapSide, ReduceSide
from rowsift.rdd.plan import Combiner

pytestmark = pytest.mark.filterwarnings("ignore:.*crashed")

LINES = [f"k{n % 2},{n}" for n in range(20)]
BROKEN = [*LINES[:16], "k0,sixteen", *LINES[17:]]


def test_a_crash_names_record_operator_error_and_line(interact):
    with pytest.raises(JobCrashed) as raised:
        interact(lambda lines: sums(lines.map(str.lower)), [x.upper() for x in BROKEN]).run()
    crash = raised.value.crash
    assert (crash.record, crash.operator.name, crash.outcome) == (
        "k0,sixteen",
        "map(pair)",
        "failed",
    )
    assert (Path(crash.place.file).name, *crash.place[1:3]) == ("lines.txt", 17, "K0,SIXTEEN")
    assert crash.error.startswith("ValueError: invalid literal")
    assert "return key, int(value)" in str(raised.value)


def test_skipping_warns_and_repairing_gives_the_repaired_inputs_output(interact):
    session = interact(sums, BROKEN)
    session.on_crash(SKIP)
    with pytest.warns(UserWarning, match="1 record crashed: 1 skipped"):
        assert sorted(session.run()) == [("k0", 74), ("k1", 100)]
    session.on_crash(lambda line: "k0,16", at="pair")
    assert sorted(session.run()) == [("k0", 90), ("k1", 100)]
    (crash,) = session.crashes
    assert (crash.outcome, crash.replacement, crash.place.line) == ("repaired", "k0,16", 17)
    session.on_crash(lambda line: "still wrong", at="pair")
    with pytest.raises(JobCrashed, match="repaired record, which crashes too"):
        session.run()


def test_the_driver_decides_once_while_the_job_waits(spark, interact):
    asked = []

    def decide(crash):
        running = spark.sparkContext.statusTracker().getActiveJobsIds()
        asked.append((crash.place.line, os.getpid(), bool(running)))
        return "k0,16"

    session = interact(lambda lines: lines.map(pair).sortBy(lambda p: p[1]), BROKEN)
    session.on_crash(ask=decide)
    assert session.run(RDD.collect) == list(map(pair, LINES))
    assert session.forward("lines", 17).steps[-1].records == [("k0", 16)]
    assert asked == [(17, os.getpid(), True)]
    assert session.crashes.repaired == 1


def test_a_generator_that_fails_midway_leaves_nothing(interact):
    def numbers(line):
        yield from map(int, line.split())

    session = interact(lambda lines: lines.flatMap(numbers), ["1 2", "3 x 4", "5"])
    session.on_crash(lambda line: line.replace("x", "0"))
    assert session.run(RDD.collect) == [1, 2, 3, 0, 4, 5]


def test_counts_are_exact_under_a_retry_and_the_list_is_bounded(interact, tmp_path):
    def fails_once(line):
        if line == "250" and TaskContext.get().attemptNumber() == 0:
            logging.FileHandler(tmp_path / "failed")  # A dry run lets only logs through.
            raise OSError("a passing fault")
        return line

    def job(lines):
        numbers = lines.map(fails_once).map(lambda line: 1 // (int(line) % 2))
        return numbers.union(numbers)

    session = interact(job, list(map(str, range(600))))
    session.on_crash(SKIP, at=3)
    assert session.run().total == 600
    assert (tmp_path / "failed").exists()
    assert (session.crashes.skipped, len(session.crashes)) == (300, MOST_LISTED)


def test_a_crash_after_a_shuffle_names_the_key_which_can_be_traced(interact):
    session = interact(lambda lines: sums(lines).mapValues(lambda n: 1 / (n - 100)), LINES)
    with pytest.raises(JobCrashed, match=r"from the key 'k1' of 3 reduceByKey\(add\)") as raised:
        session.run()
    crash = raised.value.crash
    trace = session.backward(key=crash.key, at=crash.shuffle, limit=10)
    assert [place.line for place in trace.places] == list(range(2, 21, 2))


def test_a_combiner_that_changes_its_accumulator_before_it_crashes(interact):
    def note(seen, value):
        seen["count"] += 1
        seen["sum"] += int(value)
        return seen

    def merge(a, b):
        return {name: a[name] + b[name] for name in a}

    def job(lines):
        pairs = lines.map(lambda line: line.split(","))
        return pairs.aggregateByKey({"count": 0, "sum": 0}, note, merge)

    session = interact(job, [*BROKEN, "no pair"])
    session.on_crash(SKIP)
    assert dict(session.run())["k0"] == {"count": 9, "sum": 74}
    assert [crash.place.line for crash in session.crashes] == [17, 21]


def test_a_bad_value_that_comes_first_is_blamed_and_not_those_after_it(interact):
    def job(lines):
        return lines.map(lambda line: ("k", int(line) if line.isdigit() else line)).reduceByKey(add)

    session = interact(job, ["n/a", *"1234567"])
    session.on_crash(lambda record: (record[0], 100))
    assert session.run() == [("k", 128)]
    assert [(crash.record, crash.place.line) for crash in session.crashes] == [(("k", "n/a"), 1)]


def test_a_crash_in_a_merge_is_named_also_with_lineage(interact):
    def job(lines):
        return lines.map(lambda line: ("k", int(line) or None)).reduceByKey(add)

    with pytest.raises(JobCrashed) as raised:
        interact(job, ["1111", "2", "0000"]).run(lineage=True)
    assert (raised.value.crash.record, raised.value.crash.place.line) == (("k", None), 3)


def extend(own, other):
    own.extend(other)
    sum(own)  # Crashes on None, after the change.
    return own


def test_an_accumulator_that_the_crash_spoiled_is_not_blamed(interact):
    def job(lines):
        return lines.map(lambda line: ("k", [int(line) or None])).reduceByKey(extend)

    with pytest.raises(JobCrashed) as raised:
        interact(job, ["1", "0", "2"], 1).run()
    assert raised.value.crash.place.line == 2


@given(st.lists(st.lists(st.integers(0, 9) | st.none(), max_size=400), min_size=1, max_size=3))
def test_folding_with_skips_equals_folding_the_good_values(partitions):
    partitions = [[1, *partitions[0]], *partitions[1:], [2, 3]]
    policy = CrashPolicy("", None, {None: SKIP}, None)

    def folded(function, wrap):
        combiner, partials = Combiner(lambda value: value, function, function), []
        for values in partitions:
            side = MapSide(combiner, True, policy.at((1, 0, 0)))
            partials += side.fold((("k", wrap(value)) for value in values), [0], 10**6)
        return dict(ReduceSide(function, policy.at((1, -1, 0))).fold(partials, 10**6))["k"]

    good = [value for values in partitions for value in values if value is not None]
    assert folded(add, lambda value: value) == sum(good)
    assert sorted(folded(extend, lambda value: [0, value])) == sorted(good + [0] * len(good))
