"""Sessions, breakpoints and watchpoints."""

import logging
import socket
import threading
import time
from multiprocessing import AuthenticationError
from multiprocessing.connection import Client
from operator import add
from pathlib import Path

import pytest
from pyspark import RDD, TaskContext
from summing import pair, sums

import rowsift
from rowsift import UsageError
from rowsift.interactive import Excerpt, JobCrashed, Session
from rowsift.interactive.channel import Channel, ChannelAddress

LINES = [f"k{n % 3},{n}" for n in range(30)]


def until(path):
    deadline = time.monotonic() + 60
    while not path.exists() and time.monotonic() < deadline:
        time.sleep(0.01)
    assert path.exists()


def test_operators_are_named_as_the_job_calls_them(interact):
    def job(lines):
        pairs = lines.map(pair)
        return pairs.join(pairs.filter(lambda p: p[1] > 3)).keys().distinct()

    session = interact(job, LINES)
    assert [operator.name for operator in session.operators] == [
        *("lines", "map(pair)", "filter", "join part 1", "join part 2", "join part 3", "join"),
        *("keys", "distinct part 1", "distinct part 2", "distinct"),
    ]
    assert session.operators[1].site == f"{Path(__file__).name}:{job.__code__.co_firstlineno + 1}"
    for which in (2, "2", "pair", "map", "map(pair)", session.operators[1]):
        assert session.breakpoint(which).operator.number == 2
    with pytest.raises(UsageError, match="step to 3 filter or 4 join part 1"):
        session.breakpoint(2).step()
    assert session.breakpoint(2).step("filter").operator.number == 3


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda s: s.breakpoint("nothing"), "no operator is called nothing: choose from 1 lines"),
        (lambda s: s.breakpoint(3).step(), "is the last operator"),
        (lambda s: s.breakpoint(1).resume(len), "has no function to correct"),
        (lambda s: s.breakpoint(3).resume(len, at=2), "does not follow"),
        (lambda s: s.breakpoint(3).resume({"f": len}), "for any of func"),
        (lambda s: s.breakpoint(2).look("out.nothing"), "the test of records raised Attribute"),
        (lambda s: s.watch(2, "out >"), "not a Python expression"),
        (lambda s: s.watch(2, 5), "must be a function"),
        (lambda s: s.watch(2, bool, limit=-1), "the limit must be"),
        (lambda s: s.on_crash("skip"), "a function or SKIP"),
        (lambda s: s.backward(), "either by a test or by its key"),
        (lambda s: s.forward("other.txt", 1), "is not a file of the job's input"),
        (lambda s: s.forward("lines.txt", 31), "ends at line 30"),
        (lambda s: (s.close(), s.output), "the session is closed"),
    ],
)
def test_mistakes_are_named(interact, mistake, message):
    with pytest.raises(UsageError, match=message):
        mistake(interact(sums, LINES))


def test_a_job_without_a_plan_is_refused(interact):
    with pytest.raises(UsageError, match="record by record, since it uses mapPartitions"):
        interact(lambda lines: lines.mapPartitions(sorted), LINES)


@pytest.mark.parametrize("lineage", [False, True])
def test_the_output_is_plain_pysparks(spark, interact, lineage):
    def job(lines):
        pairs = lines.map(pair)
        lists = pairs.aggregateByKey([], lambda own, v: [*own, v], add).mapValues(sorted)
        both = lists.leftOuterJoin(pairs.filter(lambda p: p[1] < 2).union(pairs).foldByKey(0, max))
        return both.sortByKey(ascending=False)

    plain = job(spark.sparkContext.parallelize(LINES, 2)).collect()
    assert interact(job, LINES).run(RDD.collect, lineage=lineage) == plain


def test_resuming_after_a_crash_runs_no_earlier_stage(spark, interact):
    calls = spark.sparkContext.accumulator(0)

    def counted(line):
        calls.add(1)
        return pair(line)

    def job(lines):
        totals = lines.map(counted).reduceByKey(add)
        return totals.map(lambda total: ("all", 1 // (total[1] - 135))).reduceByKey(add)

    session = interact(job, LINES)
    point = session.breakpoint(3)
    with pytest.raises(JobCrashed, match="ZeroDivisionError"):
        session.run()
    assert sorted(point.look()) == [("k0", 135), ("k1", 145), ("k2", 155)]
    assert point.count("out[1] > 140") == 2
    assert point.resume(lambda total: ("all", total[1]), at=4) == [("all", 435)]
    assert point.step().step().resume(max) == [("all", 155)]
    assert session.operators[-1].name == "reduceByKey(max)"
    assert calls.value == len(LINES)


def test_one_of_a_combiners_functions_is_corrected(interact):
    session = interact(lambda lines: lines.map(pair).aggregateByKey(100, add, max), LINES, 1)
    result = session.breakpoint("aggregateByKey").resume({"seqFunc": lambda n, _: n + 1})
    assert sorted(result) == [("k0", 110), ("k1", 110), ("k2", 110)]


def test_what_reaches_the_driver_is_bounded(interact):
    def job(lines):
        return lines.flatMap(lambda line: [(line, n) for n in range(int(line))]).groupByKey()

    records = interact(job, ["3", "40000"]).run()
    assert ("3", [0, 1, 2]) in records
    (large,) = [record for record in records if isinstance(record, Excerpt)]
    assert large.startswith("('40000', [0, 1, 2,")
    assert len(large) < 100


def test_matches_arrive_while_the_task_runs_and_the_guard_changes(interact, tmp_path):
    go_on = tmp_path / "go on"

    def slow(line):
        if line == LINES[10]:
            until(go_on)
        return pair(line)

    session = interact(lambda lines: lines.map(slow).reduceByKey(add), LINES, 1)
    watchpoint = session.watch("slow", "out[1] in (2, 4, 20)", limit=3)
    running = session.start()
    assert watchpoint.wait(2) == [("k2", 2), ("k1", 4)]
    assert not running.done()
    with pytest.raises(UsageError, match="still running"):
        session.run()

    class Announced:
        """Lets the task go on once it has been loaded there."""

        def __reduce__(self):
            return lambda: threading.Timer(0.1, go_on.touch).start(), ()

    announced = Announced()
    watchpoint.guard = lambda out: announced or 100 // (out[1] - 12) > 0
    assert running.result(60).total == 3
    assert [value for _, value in watchpoint.records] == [13, 14, 15]
    assert (watchpoint.matched, watchpoint.dropped, watchpoint.errors) == (17, 14, 1)
    assert "The guard raised on 1 record: ZeroDivisionError" in repr(watchpoint)


def test_retries_and_a_sorts_passes_do_not_repeat_matches(interact, tmp_path):
    def fails_once(record):
        if record[1] == 8 and TaskContext.get().attemptNumber() == 0:
            logging.FileHandler(tmp_path / "failed")  # A dry run lets only logs through.
            raise OSError("a passing fault")
        return record

    session = interact(lambda lines: lines.map(pair).map(fails_once).sortByKey(), LINES)
    watchpoint = session.watch("pair", "out[0] == 'k0'", limit=10)
    assert session.run().total == 30
    assert (tmp_path / "failed").exists()
    assert watchpoint.records == [("k0", n) for n in range(0, 30, 3)]
    assert (watchpoint.matched, watchpoint.dropped) == (10, 0)


def test_two_readers_at_once_show_each_match_once(interact):
    def job(lines):
        pairs = lines.map(pair)
        return pairs.union(pairs)

    session = interact(job, LINES, 1)
    watchpoint = session.watch("pair", "out[1] % 10 == 0", limit=3)
    session.start()
    assert watchpoint.wait(4) == [("k0", 0), ("k1", 10), ("k2", 20)]  # It ends with the run.
    assert watchpoint.dropped == 0


def test_the_channel_serves_only_those_with_its_secret(spark):
    heard = []
    channel = Channel(spark.sparkContext, lambda request: heard.append(request) or "reply")
    place = channel.server_address
    try:
        assert place[0] == "127.0.0.1"
        with socket.create_connection(place), socket.create_connection(place) as garbling:
            garbling.sendall(b"\xff" * 64)
            with pytest.raises(AuthenticationError):
                Client(place, authkey=b"wrong")
            with pytest.raises(AuthenticationError), ChannelAddress(*place, b"wrong").connect():
                pass
            with channel.address.connect() as ask:
                assert ask("request") == "reply"
    finally:
        channel.close()
    assert heard == ["request"]
    assert channel.socket.fileno() == -1


def test_closing_cancels_the_run_and_leaves_only_the_users_caches(spark, tmp_path):
    context, started = spark.sparkContext, tmp_path / "started"
    threads, cached = set(threading.enumerate()), len(context._jsc.getPersistentRDDs())

    def stuck(line):
        logging.FileHandler(started)
        until(tmp_path / "released")

    inputs = {"lines": context.parallelize(LINES, 1)}
    with Session(lambda lines: lines.map(stuck), inputs, spark) as session:
        own = context.parallelize([1]).cache()
        session.watch(1, bool)
        running = session.start()
        until(started)
    (tmp_path / "released").touch()
    assert "cancelled" in str(running.exception(0))
    assert len(context._jsc.getPersistentRDDs()) == cached + 1
    own.unpersist()
    for thread in set(threading.enumerate()) - threads:
        thread.join(5)
        assert not thread.is_alive()


def test_tables_are_refused(spark, write):
    with pytest.raises(UsageError, match="works on RDD jobs"):
        Session(sums, {"lines": rowsift.table(write("t.csv", ["a", "1"]))}, spark)
