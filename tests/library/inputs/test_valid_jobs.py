"""A probe behaves as the job does: the same columns, file names, parsing and closures."""

import json

import pytest
from pyspark.sql import functions as F

import rowsift
from rowsift.cli import spark as cli_spark
from rowsift.cli.main import main
from rowsift.inputs.checksums import ChecksumError
from rowsift.inputs.opening import opened
from rowsift.inputs.textblocks import read_lines
from rowsift.rdd.plan import record
from rowsift.spark import settings

SALES = ["shop,kind,n", "a,view,1", "a,buy,-5"]


@pytest.fixture(autouse=True)
def tiny_queries(request):
    if "spark" not in request.fixturenames:
        yield
        return
    with settings.using(request.getfixturevalue("spark"), settings.TINY_QUERIES):
        yield


def culprits(report):
    assert report.status == "found", report.notes
    return [record.line for record in report.causes[0].records if record.role == "culprit"]


@pytest.mark.parametrize("name", [F.input_file_name, lambda: F.col("_metadata.file_name")])
def test_probes_keep_the_names_of_files(debug_tables, name):
    def job(t):
        return t.select(name().alias("file"), "n").filter("file LIKE '%t.csv'")

    assert culprits(debug_tables(job, {"t": SALES}, "n < 0")) == [3]


def test_probes_keep_the_columns_of_a_pivot(debug_tables):
    def job(t):
        wide = t.groupBy("shop").pivot("kind").sum("n")
        return wide.select("shop", "view", "buy")

    assert culprits(debug_tables(job, {"t": SALES}, "buy < 0")) == [3]


def test_a_year_that_python_cannot_hold(debug_tables):
    query = "SELECT timestamp_seconds(s) AS at FROM t"
    report = debug_tables(query, {"t": ["s", "1", "900000000000"]}, "year(at) > 2100", steps=True)
    assert culprits(report) == [3]
    assert "+30489" in report.causes[0].steps[-1].values[0]


def test_duplicates_by_the_key_argument(debug_lines):
    report = debug_lines(
        lambda lines: lines.map(str.split), rowsift.duplicates(), key="out[1]", lines=["a x", "b x"]
    )
    assert len(report.causes[0].records) == 2


@pytest.mark.parametrize("mode", ["DROPMALFORMED", "FAILFAST"])
def test_only_the_columns_in_use_make_a_record_malformed(spark, write, mode):
    path = write("t.csv", ["s,n,m", "a,1,oops", "b,2,3"])
    table = rowsift.table(path, schema="s STRING, n INT, m INT", mode=mode)
    with opened(spark, {"t": table}) as (source,):
        probe = source.select(source.everything())
        assert probe.select("n").collect() == [(1,), (2,)]
        assert probe.count() == 2
        if mode == "DROPMALFORMED":
            assert probe.select("m").collect() == [(3,)]
        else:
            with pytest.raises(Exception, match="MALFORMED_RECORD"):
                probe.select("m").collect()
            assert source.select(source.everything()[1:]).select("m").collect() == [(3,)]


def test_an_input_adds_no_name_of_ours_to_its_columns(spark, write):
    with opened(spark, {"t": rowsift.table(write("t.csv", SALES))}) as (source,):
        t = source.whole()
        wide = t.groupBy("shop").pivot("kind", ["buy"]).agg(F.sum("n"), F.max("n"))
        assert wide.columns == ["shop", "buy_sum(n)", "buy_max(n)"]
        assert spark.sql("SELECT {t.shop} FROM {t}", t=t).columns == ["shop"]


@pytest.mark.parametrize(
    ("name", "content", "options", "lines"),
    [
        ("t.csv", 'n, s\n1, "a\nb"\n2, c\n', {"multiLine": True}, [2, 4]),
        # Python's parser takes no single quotes, and counts one record on the first line.
        ("t.json", "[{'n': 1}, {'n': 2}]\n{'n': 3}\n", {}, [1, 1, 2]),
    ],
)
def test_a_line_is_checked_against_its_row(spark, write, name, content, options, lines):
    with opened(spark, {"t": rowsift.table(write(name, content), **options)}) as (source,):
        places = source.places(source.everything())
    assert [(json.loads(p.row)["n"], p.line) for p in places] == list(enumerate(lines, 1))


@pytest.mark.since_spark(4, 1)
def test_what_spark_compressed_is_read_back(spark, tmp_path):
    spark.range(1, 3, 1, 1).write.json(str(tmp_path / "t"), compression="gzip")
    (part,) = tmp_path.glob("t/part*")
    with opened(spark, {"t": rowsift.table(part.rename(tmp_path / "t.json.gzip"))}) as (source,):
        assert [p.text for p in source.places(source.everything())] == ['{"id":1}', '{"id":2}']


def test_direct_reads_check_hadoops_checksums(spark, tmp_path):
    spark.range(1000, numPartitions=1).selectExpr("string(id)").write.text(str(tmp_path / "t"))
    (part,) = tmp_path.glob("t/part*")
    assert len(read_lines(str(part), 0, 1 << 20)) == 1000
    part.write_bytes(part.read_bytes().replace(b"900", b"901"))
    assert read_lines(str(part), 600, 700)
    with pytest.raises(ChecksumError):
        read_lines(str(part), 600, 1 << 20)


def test_a_working_folder_with_a_comma(spark, write, monkeypatch):
    monkeypatch.chdir(write("a,b/t.txt", ["x"]).parent)
    with opened(spark, {"t": rowsift.lines("t.txt")}) as (source,):
        assert [place.text for place in source.places(source.everything())] == ["x"]


def test_functions_are_frozen_where_pyspark_pickles_them():
    def job(lines):
        factors = {}
        for factors["now"] in (2, 3):
            lines = lines.map(lambda n: n * factors["now"])
            lines.cache()
        return lines

    (branch,) = record(job, ["lines"]).output
    assert [step.function(1) for step in branch.steps] == [2, 3]


@pytest.mark.parametrize(
    "arguments",
    [
        "job.py --lines t=gone.txt",
        "broken.py --lines t=t.csv",
        "job.py --lines t=t.csv --budget 0.5",
        "job.py --table t=t.csv --option t.skipRows=two",
        "--sql SELECT --lines t=t.csv",
    ],
)
def test_a_mistake_is_caught_before_spark_starts(write, monkeypatch, arguments):
    write("job.py", "def job(t):\n    return t\n")
    write("broken.py", "def job(:\n")
    monkeypatch.chdir(write("t.csv", SALES).parent)
    monkeypatch.delenv("SPARK_HOME", raising=False)
    monkeypatch.setattr(cli_spark, "_spark", None)
    assert main(["debug", *arguments.split()]) == 2
