"""What a job writes is its output: it is tested, traced, and tried as the real write would be."""

import shutil
import time

import pytest
from pyspark.sql import Observation
from pyspark.sql import functions as F

import rowsift

ROWS = ["k,n", "a,1", "b,2", "a,-900", "b,3"]


@pytest.fixture
def debug(world, write):
    def debug(job, faulty=None, rows=ROWS, **options):
        table = rowsift.table(write("t.csv", rows))
        return rowsift.debug(job, {"t": table}, faulty, spark=world.spark, **options)

    return debug


@pytest.mark.parametrize(
    "save",
    [
        lambda df, out: df.write.csv(path=f"{out}/{time.time()}"),
        lambda df, out: df.writeTo("shop.new").using("json").create(),
        lambda df, out: df.toPandas().to_csv(out / "old.csv"),
        lambda df, out: df.foreachPartition(lambda rows: shutil.rmtree(out)),
    ],
)
def test_what_a_job_writes_is_its_result(debug, world, blamed, save):
    report = debug(lambda t: save(t, world.home / "out") and None, "n < 0", steps=False)
    assert blamed(report) == {"a,-900": "culprit"}


@pytest.mark.parametrize("faulty", ["total < 0", rowsift.minimum("total")])
def test_the_oracle_sees_every_write_that_has_its_columns(debug, world, blamed, faulty):
    def job(t):
        totals = t.groupBy("k").agg(F.sum("n").alias("total"))
        totals.write.json(f"{world.home}/out", "overwrite")
        t.select("k").write.json(f"{world.home}/keys")
        return "done"

    report = debug(job, faulty, steps=False)
    assert blamed(report) == {"a,-900": "culprit"}
    assert report.notes == [f"The wrong outputs are in the write to {world.home}/out."]


def test_an_oracle_that_fits_no_write_is_a_mistake(debug, world):
    def job(t):
        for name in "kn":
            t.select(name).write.json(f"{world.home}/{name}")

    with pytest.raises(rowsift.UsageError, match="`total`"):
        debug(job, "total < 0")


def test_lineage_runs_through_a_table_that_the_job_replaces(debug, world, blamed):
    def job(t):
        t.filter("n <> 2").write.saveAsTable("shop.sales", mode="overwrite")
        return world.spark.sql("SELECT k, sum(n) AS total FROM shop.sales GROUP BY k")

    report = debug(job, "total < 0")
    assert blamed(report) == {"a,-900": "culprit"}
    assert not [note for note in report.notes if "black box" in note or "alone" in note]
    assert report.causes[0].steps[-1].values == ["k='a', total=-900"]


def test_a_crash_in_an_earlier_write_is_found(debug, world, blamed):
    def job(t):
        t.selectExpr("1 / (n - 2) AS inverse").write.csv(f"{world.home}/out", mode="overwrite")
        t.write.json(f"{world.home}/all")

    assert blamed(debug(job)) == {"b,2": "culprit"}


@pytest.mark.parametrize(
    ("column", "setting", "bad", "error"),
    [
        ("VARCHAR(10)", None, "much too long", "EXCEED_LIMIT_LENGTH"),
        pytest.param(
            *("STRING NOT NULL", "fileSource.insert.enforceNotNull", "", "NOT_NULL"),
            marks=pytest.mark.since_spark(4, 2),
        ),
        ("TIMESTAMP", "parquet.int96RebaseModeInWrite", "1200-01-01", "WRITE_ANCIENT_DATETIME"),
    ],
)
def test_a_write_that_would_fail_fails(debug, world, blamed, column, setting, bad, error):
    def job(t):
        if setting:
            world.spark.conf.set(f"spark.sql.{setting}", "EXCEPTION" if bad else "true")
        world.spark.sql(f"CREATE TABLE shop.days (n INT, day {column}) USING parquet")
        t.write.insertInto("shop.days")

    report = debug(job, rows=["n,day", "1,2024-01-01", f"2,{bad}"], steps=False)
    assert blamed(report) == {f"2,{bad}": "culprit"}
    assert error in report.failures[0].summary


def test_a_write_that_cannot_be_tried_is_named(debug, world):
    report = debug(lambda t: t.write.jdbc(f"jdbc:derby:{world.home.parent}/derby", "t", "append"))
    assert report.status == "no_fault"
    assert "was not tried" in report.notes[0]


def test_a_job_that_overwrites_what_it_reads_is_told(debug, world):
    def job(t):
        lake = world.spark.read.parquet(f"{world.home}/lake")
        lake.write.parquet(f"{world.home}/lake", "overwrite")

    assert "with rows that it reads from there" in debug(job).notes[0]
    with pytest.raises(rowsift.UsageError, match="which Spark refuses"):
        debug(
            lambda t: world.spark.table("shop.lake").write.saveAsTable(
                "shop.lake", mode="overwrite"
            )
        )


def test_a_job_learns_what_its_write_has_counted(debug, world, blamed):
    def job(t):
        counted = Observation()
        t.observe(counted, F.count("*").alias("rows")).write.json(f"{world.home}/new")
        assert counted.get["rows"] == t.count()

    assert blamed(debug(job, "n < 0", steps=False)) == {"a,-900": "culprit"}


def test_a_query_that_inserts_is_debugged_on_what_it_inserts(debug, blamed):
    report = debug("INSERT OVERWRITE shop.sales SELECT n, 1 FROM t", "n < 0", steps=False)
    assert blamed(report) == {"a,-900": "culprit"}


def test_an_rdd_job_that_saves_and_archives_its_input(debug_lines, world, tmp_path, blamed):
    def job(lines):
        shutil.rmtree(world.home / "out")
        lines.map(int).saveAsTextFile(f"{world.home}/out")
        shutil.move(tmp_path / "lines.txt", world.home / "empty")

    assert blamed(debug_lines(job, "out < 0", lines=[1, -2, 3])) == {"-2": "culprit"}
