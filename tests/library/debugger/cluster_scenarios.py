"""Faults on a real standalone cluster. A process has one Spark context, so these run in their own.

Started by test_cluster.py.
"""

import logging
import os
import signal
import sys
import threading
import time
import tracemalloc
from operator import add
from pathlib import Path

import psutil
import pytest
from pyspark import TaskContext, cloudpickle, shuffle

import rowsift
from harness.clusters import standalone
from rowsift.interactive import Session
from rowsift.optimize import Job, Workflow, optimize

cloudpickle.register_pickle_by_value(sys.modules[__name__])

BAD = "k1,-99999999"


def log(path, value):
    """A task's word to the test. A dry run lets no other file be written."""
    logger = logging.Logger("task")
    logger.addHandler(logging.FileHandler(path))
    logger.warning(value)


@pytest.fixture(scope="module")
def cluster():
    with standalone(workers=3, cores_each=1) as started:
        yield started


@pytest.fixture(scope="module")
def spark(cluster):
    settings = {
        "spark.executor.memory": "512m",
        "spark.python.worker.memory": "1m",
        # An interpreter without this project or its dependencies.
        "spark.executorEnv.PYTHONPATH": "",
    }
    with cluster.session(settings) as session:
        session.sparkContext.pythonExec = sys._base_executable
        yield session


@pytest.fixture
def data(write):
    lines = [f"k{n % 4},{n % 9}" for n in range(4000)]
    lines[3001] = BAD
    return {"lines": rowsift.lines(write("lines.txt", lines), 4)}


def pair(line):
    key, value = line.split(",")
    return key, int(value)


def sums(lines):
    return lines.map(pair).reduceByKey(add)


def found(report):
    return [(record.line, record.text) for cause in report.causes for record in cause.records]


def kill(worker):
    os.killpg(worker.pid, signal.SIGKILL)  # Its executor and its Python workers too.
    worker.wait()


def stored(cluster, spark):
    """Cached RDDs, and the shuffle files of all executors."""
    homes = [psutil.Process(w.pid).environ()["SPARK_LOCAL_DIRS"] for w in cluster.workers]
    files = [file for home in homes for file in Path(home).rglob("shuffle_*")]
    return len(spark.sparkContext._jsc.getPersistentRDDs()), files


@pytest.mark.parametrize("faulty", ["out[1] < 0", "out[1] < 0 and out.nothing"])
def test_what_was_cached_or_written_is_released_also_after_an_error(cluster, spark, data, faulty):
    def job(lines, more):
        return sums(lines.union(more).cache())

    inputs = data | {"more": spark.sparkContext.parallelize(["k0,1"], 1)}
    seen = []

    def watch(progress):
        seen.append(stored(cluster, spark))

    if "nothing" in faulty:
        with pytest.raises(rowsift.UsageError, match="the oracle raised"):
            rowsift.debug(job, inputs, faulty, spark=spark)
    else:
        assert found(rowsift.debug(job, inputs, faulty, spark=spark, progress=watch)) == [
            (3002, BAD)
        ]
        assert any(cached and files for cached, files in seen)
    for _ in range(100):  # Executors delete in the background.
        if stored(cluster, spark) == (0, []):
            break
        time.sleep(0.1)
    assert stored(cluster, spark) == (0, [])


def test_a_retried_task_doubles_no_lineage(spark, data, tmp_path):
    retried = tmp_path / "retried"

    def fail_once(line):
        task = TaskContext.get()
        if line == BAD and task and not retried.exists():
            if task.attemptNumber() == 0:
                raise OSError("a passing fault")
            log(retried, "retried")
        return line

    def job(lines):
        return lines.map(fail_once).map(pair).groupByKey().mapValues(lambda v: (len(v), sum(v)))

    report = rowsift.debug(job, data, "out[1][1] < 0", spark=spark, method="titian")
    assert retried.exists()
    assert report.failures[0].summary.startswith("('k1', (1000, ")
    assert [list(lines) for lines in report.traces[0].lines.values()] == [list(range(2, 4001, 4))]
    assert report.input_records == 4000


def test_a_group_of_over_a_million_spills_and_is_never_collected(spark, write):
    def job(lines):
        groups = lines.map(lambda line: ("all", int(line))).groupByKey()
        return groups.mapValues(lambda values: (sum(values), shuffle.DiskBytesSpilled > 0))

    path = write("big.txt", "1000\n" * 900_000 + "-9999999999\n" + "2000\n" * 300_000)
    inputs = {"lines": rowsift.lines(path, 3)}
    tracemalloc.start()
    try:
        report = rowsift.debug(job, inputs, "out[1][0] < 0", spark=spark)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert report.failures[0].summary.endswith("True))")
    assert found(report) == [(900_001, "-9999999999")]
    assert report.first.spark_jobs == 2
    assert peak < 30e6  # As strings, the records would take over 60 MB.


def test_a_watchpoint_and_a_crash_that_the_driver_repairs(spark, data):
    def positive(record):
        assert record[1] >= 0
        return record

    def decide(crash):
        seen.append((crash.place.line, list(watchpoint.records)))
        return "k1", 4

    seen = []
    with Session(lambda lines: lines.map(pair).map(positive).reduceByKey(add), data, spark) as s:
        watchpoint = s.watch("pair", "out[1] < 0")
        s.on_crash(ask=decide)
        assert sum(total for _, total in s.run()) == sum(n % 9 for n in range(4000))
        assert seen == [(3002, [("k1", -99999999)])]  # The match came while its task was running.
        assert s.crashes.repaired == 1


def test_traces_and_a_breakpoint(spark, data):
    calls = spark.sparkContext.accumulator(0)

    def job(lines):
        return sums(lines.map(lambda line: calls.add(1) or line)).mapValues(abs)

    with Session(job, data, spark) as session:
        session.run(lineage=True)
        point = session.breakpoint("reduceByKey")
        assert [key for key, _ in point.look("out[1] < 0")] == ["k1"]
        assert dict(point.step().resume(lambda total: total < 0))["k1"] is True
        assert calls.value == 4000
        assert session.backward("out[1]").steps[-1].count == 1000
        assert session.forward("lines.txt", 3002).steps[-1].records == [("k1", True)]


def test_sampling_and_optimising_need_nothing_on_the_executors(spark, write):
    lines = [f"k{n % 4},{1 + n % 9:0200}" for n in range(12_000)]
    clean = {"lines": rowsift.lines(write("clean.txt", lines), 3)}
    exact = dict(sums(spark.sparkContext.parallelize(lines)).collect())
    estimates = rowsift.approximate(sums, clean, "sum", sample=0.5, spark=spark).estimates
    assert all(estimates[key].value == pytest.approx(exact[key], rel=0.1) for key in exact)
    with optimize(Workflow([Job(sums)]), clean, spark=spark).run() as results:
        assert dict(results["sums"].collect()) == exact

    lines[7000] = BAD
    faulty = {"lines": rowsift.lines(write("faulty.txt", lines), 3)}
    report = rowsift.debug(sums, faulty, "out[1] < 0", spark=spark, method="rowsift-approx")
    assert report.sampling is not None
    assert [(record.line, record.text) for record in report.causes[0].records] == [(7001, BAD)]


def test_executors_are_guarded(spark, data, write):
    real = write("real.txt", "precious")

    def replacing(line):
        if line == BAD:
            real.write_text("lost")
        return line

    report = rowsift.debug(
        lambda lines: sums(lines.map(replacing)), data, "out[1] < 0", spark=spark
    )
    assert found(report) == [(3002, BAD)]
    with pytest.raises(rowsift.UsageError, match="--allow subprocess"):
        rowsift.debug(lambda lines: lines.pipe(f"rm {real}"), data, spark=spark)
    assert real.read_text() == "precious"


def test_a_worker_killed_during_capture(cluster, spark, data, tmp_path):
    running, killed = tmp_path / "running", tmp_path / "killed"

    def wait_to_be_killed(line):
        if line == BAD and not killed.exists():
            log(running, os.getsid(0))
            time.sleep(120)
        return line

    def kill_its_worker():
        while not (running.exists() and running.read_text()):
            time.sleep(0.05)
        killed.touch()
        kill(next(w for w in cluster.workers if w.pid == int(running.read_text())))

    threading.Thread(target=kill_its_worker, daemon=True).start()
    report = rowsift.debug(
        lambda lines: sums(lines.map(wait_to_be_killed)), data, "out[1] < 0", spark=spark
    )
    assert sum(worker.poll() is not None for worker in cluster.workers) == 1
    assert found(report) == [(3002, BAD)]


def test_a_worker_killed_during_the_search(cluster, spark, data):
    victim = next(worker for worker in cluster.workers if worker.poll() is None)

    def kill_after_capture(progress):
        if progress.phase == "trace" and victim.poll() is None:
            kill(victim)

    def job(lines):
        return sums(lines).map(lambda total: ("all", total[1])).reduceByKey(add)

    report = rowsift.debug(job, data, "out[1] < 0", spark=spark, progress=kill_after_capture)
    assert victim.poll() is not None
    assert found(report) == [(3002, BAD)]
