"""No way of writing reaches real output."""

import shutil

import pytest
from pyspark.sql import DataFrameWriter

import rowsift
from rowsift.dryrun.guard import guarded


@pytest.fixture
def frame(spark):
    return spark.range(0, 2, 1, 1).selectExpr("string(id) AS s")


@pytest.fixture
def real(write, tmp_path):
    """A folder of real output, which must outlast the test."""
    part = write("real/part", "precious")
    yield part.parent
    assert list(tmp_path.glob("real/**/*")) == [part]
    assert part.read_text() == "precious"


@pytest.mark.parametrize(
    "save",
    [
        lambda df, out: df.write.mode("overwrite").parquet(str(out)),
        lambda df, out: df.write.csv(path=str(out), mode="overwrite"),
        lambda df, out: df.write.option("path", str(out)).mode("overwrite").saveAsTable("kept"),
        lambda df, out: df.writeTo("kept").using("json").option("path", str(out)).create(),
        lambda df, out: shutil.rmtree(out) or df.rdd.saveAsTextFile(str(out)),
        lambda df, out: df.toPandas().to_csv(out / "part"),
        lambda df, out: df.toPandas().to_parquet(path=str(out / "part")),
    ],
)
def test_what_a_job_writes_is_its_result(spark, frame, real, save):
    assert guarded(save)(df=frame, out=real).collect() == [("0",), ("1",)]
    assert not spark.catalog.tableExists("kept")


@pytest.mark.parametrize(
    "statement",
    [
        "INSERT OVERWRITE DIRECTORY '{}' USING csv SELECT 1",
        "WITH one AS (SELECT 1) INSERT OVERWRITE DIRECTORY '{}' USING csv SELECT * FROM one",
        "/* copy */ CREATE TABLE kept USING csv LOCATION '{}' AS SELECT 1",
        "BEGIN INSERT OVERWRITE DIRECTORY '{}' USING csv SELECT 1; END",
        "DROP TABLE IF EXISTS kept",
        "DELETE FROM kept",
    ],
)
def test_sql_that_changes_data_is_refused(spark, frame, real, statement):
    with pytest.raises(rowsift.UsageError, match="changes stored data"):
        rowsift.debug(statement.format(real), {"t": frame}, spark=spark)


def dump(df, out):
    with open(out / "part", "w") as file:  # noqa: PTH123
        file.write(str(df.count()))


def forgiving(df, out):
    try:
        (out / "part").write_text("")
    except Exception:
        return df


def reads_back(df, out):
    df.write.mode("overwrite").text(str(out))
    return df.sparkSession.read.text(f"{out}/")


@pytest.mark.parametrize(
    ("job", "message"),
    [(dump, "opens .*part to write"), (forgiving, "write_text"), (reads_back, "reads back")],
)
def test_a_job_that_needs_its_writes_is_refused(frame, real, job, message):
    with pytest.raises(rowsift.UsageError, match=message):
        guarded(job)(df=frame, out=real)


def test_harmless_calls_go_through_and_the_writers_come_back(spark, frame):
    before = DataFrameWriter.csv, open, shutil.rmtree

    def job(df):
        query = spark.sql("SELECT max(s) AS s FROM {t}", t=df)
        text = query.toPandas().to_csv(index=False)
        spark.stop()
        return spark.sparkContext.parallelize(text.split(), 1)

    assert guarded(job)(df=frame).collect() == ["s", "1"]
    assert (DataFrameWriter.csv, open, shutil.rmtree) == before


def test_a_crash_in_an_earlier_write_is_found(debug_tables, blamed, real):
    def job(t):
        t.selectExpr("1 / n AS inverse").write.csv(str(real), mode="overwrite")
        t.write.json(str(real / "all"))

    assert blamed(debug_tables(job, {"t": ["s,n", "a,1", "b,0", "c,2"]})) == {"b,0": "culprit"}


def test_an_rdd_job_that_saves_is_debugged_on_what_it_saves(debug_lines, blamed, real):
    def job(lines):
        shutil.rmtree(real, ignore_errors=True)
        lines.map(int).saveAsTextFile(str(real))

    assert blamed(debug_lines(job, "out < 0", lines=[1, -2, 3])) == {"-2": "culprit"}
