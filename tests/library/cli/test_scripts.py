"""`rowsift run`: ordinary scripts, as a dry run and for real."""

import json
import runpy
import shlex
import textwrap
from pathlib import Path
from typing import NamedTuple

import pytest

from rowsift.cli.main import main
from rowsift.cli.script import statements_in
from rowsift.debugger.scripts.branches import ActionSite, decide_a_branch

HEAD = """\
import sys
from pathlib import Path
from pyspark import SparkContext
from pyspark.sql import SparkSession, functions as F

home = Path(__file__).parent
print("the script begins")
spark = SparkSession.builder.config("spark.sql.shuffle.partitions", 1).getOrCreate()

def sales():
    return spark.read.csv(f"{home}/sales.csv", "shop STRING, n INT", header=True)

"""
SALES = ["shop,n", "a,1", "b,2", "a,0", "b,3", "a,4", "b,900", "b,2"]
AGAIN = "the script was run again"


class Ran(NamedTuple):
    status: int
    out: str
    err: str
    report: dict | None

    @property
    def culprits(self):
        assert self.report, self.err
        records = [record for cause in self.report["causes"] for record in cause["records"]]
        return sorted(
            f"{Path(record['file']).name}:{record['line']}" if record["file"] else record["text"]
            for record in records
            if record["role"] == "culprit"
        )

    @property
    def notes(self):
        return " ".join(self.report["notes"])


@pytest.fixture
def run(spark, write, tmp_path, tmp_path_factory, monkeypatch, capsys):
    """Run a script in this process and its session. A dry run must leave every file as it was."""
    monkeypatch.chdir(tmp_path)
    write("sales.csv", SALES)
    report = tmp_path_factory.mktemp("report") / "report.json"
    partitions = spark.conf.get("spark.sql.shuffle.partitions")

    def files():
        return {path: path.is_file() and path.read_bytes() for path in tmp_path.rglob("*")}

    def run(source, options="", arguments="", name="etl.py"):
        write(name, (HEAD if name == "etl.py" else "") + textwrap.dedent(source))
        before = files()
        report.unlink(missing_ok=True)
        words = [*shlex.split(options), name, *shlex.split(arguments)]
        status = main(["run", "--json", str(report), *words])
        assert "--for-real" in options or files() == before
        written = json.loads(report.read_text()) if report.exists() else None
        return Ran(status, *capsys.readouterr(), written)

    yield run
    spark.conf.set("spark.sql.shuffle.partitions", partitions)


STAGES = """
sales().write.parquet(f"{home}/bronze", mode="overwrite")
bronze = spark.read.parquet(f"{home}/bronze")
print(bronze.count(), "rows")
bronze.withColumn("twice", F.col("n") * 2).write.partitionBy("shop").json(f"{home}/silver")
silver = spark.read.json(f"{home}/silver")
"""
CRASH = 'silver.selectExpr("shop", "10 / twice AS share").write.csv(f"{home}/gold")\n'


def test_a_wrong_output_is_followed_through_the_stages(run):
    totals = 'silver.groupBy("shop").agg(F.sum("twice").alias("total")).write.csv(f"{home}/gold")'
    ran = run(STAGES + totals, "--faulty 'total > 1000'")
    assert (ran.status, ran.culprits) == (0, ["sales.csv:7"])
    assert ran.out.count("the script begins") == 1
    assert AGAIN not in ran.notes and "black box" not in ran.notes


def test_a_caught_crash_in_one_partition_with_a_helper_and_arguments(run, write):
    write("helpers.py", "def inverse(n):\n    return 1 / n\n")
    source = """
    import helpers
    if __name__ == "__main__":
        try:
            sales().write.partitionBy("shop").parquet(f"{home}/bronze")
            one = spark.read.parquet(f"{home}/bronze/shop={sys.argv[2]}")
            one.select(F.udf(helpers.inverse, "double")("n")).toPandas()
        except Exception:
            sys.exit(7)
        finally:
            spark.stop()
    """
    ran = run(source, arguments="--m a")
    assert (ran.status, ran.culprits) == (0, ["sales.csv:4"])
    assert "helpers.py:2" in ran.out and "toPandas at etl.py:19" in ran.notes
    assert AGAIN not in ran.notes


def test_a_filter_meets_no_row_that_an_earlier_stage_dropped(run, write):
    write("codes.csv", ["shop,code", *["a,1"] * 40, *["x,none"] * 40, "b,none"])
    source = """
    codes = spark.read.csv(f"{home}/codes.csv", header=True)
    codes.join(sales(), "shop", "semi").write.parquet(f"{home}/known")
    spark.read.parquet(f"{home}/known").filter("CAST(code AS INT) > 0").collect()
    """
    assert run(source).culprits == ["codes.csv:82"]


def test_a_count_computes_all_of_a_cached_frame(run):
    ran = run('sales().selectExpr("shop", "1 / n").cache().select("shop").count()')
    assert ran.culprits == ["sales.csv:4"] and "is count at" in ran.notes


def test_a_table_rejects_a_value_among_older_files(run, spark, tmp_path):
    spark.sql("SELECT 'z' AS shop, 1234 AS n").write.parquet(f"{tmp_path}/all")
    source = """
    sales().write.parquet(f"{home}/all", "append")
    spark.sql("CREATE TABLE short (n VARCHAR(3)) USING parquet")
    spark.read.parquet(f"{home}/all").selectExpr("string(n)").write.insertInto("short")
    """
    ran = run(source)
    assert ran.culprits == [f"{next(tmp_path.glob('all/part-*')).name}:1"]
    assert ran.report["notes"] == [ran.notes] and "insertInto at" in ran.notes


def test_a_file_of_statements(run, tmp_path):
    source = """
    CREATE DATABASE mart;  -- it is gone; afterwards
    CREATE TEMPORARY VIEW sales USING csv OPTIONS (path '${home}/sales.csv', header true);
    CREATE TABLE mart.clean USING parquet AS SELECT shop, CAST(n AS INT) AS n, ';' AS x FROM sales;
    CREATE TABLE mart.shares (share DOUBLE) USING parquet;
    INSERT INTO mart.shares SELECT 1 / n FROM mart.clean
    """
    ran = run(source, arguments=f"home={tmp_path}", name="etl.sql")
    assert ran.culprits == ["sales.csv:4"] and "etl.sql:6" in ran.notes


def test_statements_end_at_semicolons_outside_quotes_and_comments():
    text = "-- a;\nSELECT /*+ h; */ 'it\\'s;', r'\\';; /* b; */\n\nSELECT `;` -- end"
    assert list(statements_in(text)) == [
        (2, "SELECT /*+ h; */ 'it\\'s;', r'\\'"),
        (4, "SELECT `;` -- end"),
    ]


def test_output_picks_one_of_several(run):
    source = """
    sales().write.saveAsTable("everything")
    spark.table("everything").filter("n < 100").write.parquet(f"{home}/small")
    """
    assert run(source, "--faulty 'n > 100' --output small").status == 1
    assert run(source, "--faulty 'n > 100' --output everything").culprits == ["sales.csv:7"]
    ran = run(source, "--faulty 'n > 100' --output other")
    assert ran.status == 2 and "default.everything" in ran.err


def test_rdds_are_traced_through_what_was_saved(run):
    source = """
    lines = SparkContext(appName="own").textFile(f"{home}/sales.csv")
    header = lines.first()
    lines.filter(lambda line: line != header).saveAsTextFile(f"{home}/body")
    pairs = spark.sparkContext.textFile(f"{home}/body").map(lambda line: line.split(","))
    print(pairs.mapValues(int).reduceByKey(lambda a, b: a + b).collect())
    """
    ran = run(source, "--faulty 'out[1] > 100' --output etl.py:18")
    assert ran.culprits == ["sales.csv:7"] and "replay.py" not in ran.out
    assert AGAIN not in ran.notes and "black box" not in ran.notes


def test_a_frame_made_from_an_rdd(run):
    source = """
    fields = spark.sparkContext.textFile(f"{home}/sales.csv").map(lambda line: line.split(","))
    rows = fields.filter(lambda row: row[0] != "shop").toDF(["shop", "n"])
    rows.selectExpr("1 / CAST(n AS INT)").collect()
    """
    assert run(source).culprits == ["sales.csv:4"]


def test_a_row_of_a_database_is_shown_by_its_values(run, spark, tmp_path):
    url = f"jdbc:derby:memory:{tmp_path.name}"
    log = tmp_path.parent / "derby.log"
    spark._jvm.System.setProperty("derby.stream.error.file", str(log))
    rows = spark.sql("SELECT * FROM VALUES (1, 5), (2, 0), (3, 7) t(id, n)").coalesce(1)
    rows.write.jdbc(f"{url};create=true", "stock")
    ran = run(f"spark.read.jdbc({url!r}, 'stock').selectExpr('1 / n').write.jdbc({url!r}, 'out')")
    assert ran.culprits == ['{"id":2,"n":0}'] and "stock" in ran.out


def test_a_value_that_passes_through_the_driver_leads_to_its_record(run):
    source = """
    top = sales().agg(F.max("n")).first()[0]
    shares = sales().filter("shop = 'a'").groupBy("shop").agg((F.sum("n") / top).alias("share"))
    shares.write.json(f"{home}/shares")
    """
    ran = run(source, "--faulty 'share < 0.01'")
    assert ran.culprits == ["sales.csv:7"] and AGAIN in ran.notes
    assert ran.out.count("the script begins") == 1


def test_a_value_that_decides_a_branch_leads_to_its_record(run):
    source = """
    rows = sales().filter("shop = 'a'")
    if sales().filter("n > 100").count():
        rows = rows.withColumn("n", -F.col("n"))
    rows.groupBy("shop").agg(F.sum("n").alias("total")).write.json(f"{home}/totals")
    """
    ran = run(source, "--faulty 'total < 0'")
    assert ran.culprits == ["sales.csv:7"] and AGAIN in ran.notes


@pytest.mark.parametrize(
    ("source", "decides"),
    [
        ("n = df.count()\nprint('many' if n > 9 else 'few')", False),
        ("if not df.count():\n    log.error('empty')\n    sys.exit(1)", False),
        ("if df.count():\n    out = f(df)\n    out.write.json(p)\nelse:\n    print('none')", False),
        ("n = df.count()\nif flag:\n    df = f(df)\nsave(df)", False),
        ("if df.count():\n    save(a)\nelse:\n    save(b)", True),
        ("def f(): return df.count() > 9\nrate = 100 if f() else 1", True),
        ("g(df.count())\ndef g(n):\n    if n:\n        return a\n    return b", True),
        ("while df.count():\n    df = step(df)\nsave(df)", True),
    ],
)
def test_only_a_branch_that_changes_the_plan_counts(write, source, decides):
    file = str(write("script.py", [source]))
    assert decide_a_branch([ActionSite("count", file, 1)], []) is decides


def test_a_stream_is_the_batch_over_its_files(run, write):
    write("in/1.json", ['{"at": "2024-01-01", "n": 1}', '{"at": "2024-01-02", "n": 0}'])
    source = """
    def store(batch, number):
        batch.selectExpr("1 / n").write.mode("append").json(f"{home}/out")

    rows = spark.readStream.schema("at TIMESTAMP, n INT").json(f"{home}/in")
    stream = rows.withWatermark("at", "1 hour").writeStream.foreachBatch(store)
    stream.option("checkpointLocation", f"{home}/seen").start().awaitTermination()
    """
    for options, status in (("", 0), ("--for-real", 1)):
        ran = run(source, options)
        assert (ran.status, ran.culprits) == (status, ["1.json:2"])
        assert "watermark on at" in ran.notes and "one batch" in ran.notes


def test_a_record_that_stops_the_inference_of_a_schema(run, write):
    write("in.json", ['{"n": 1}', '{"n": ', '{"n": 3}'])
    assert run('spark.read.json(f"{home}/in.json", mode="FAILFAST")').culprits == ["in.json:2"]


def test_a_crash_that_the_script_recovers_from_is_only_noted(run):
    source = """
    for _ in range(2):
        SparkSession.builder.getOrCreate().range(1).createTempView("once_in_a_session")
        spark.stop()
    try:
        sales().selectExpr("1 / n").write.json(f"{home}/out")
    except Exception:
        sales().selectExpr("try_divide(1, n)").write.json(f"{home}/out", "overwrite")
    sys.exit(0)
    """
    ran = run(source)
    assert ran.status == 1 and "caught an error ([DIVIDE_BY_ZERO]" in ran.notes


@pytest.mark.parametrize(
    ("source", "options", "message"),
    [
        ("def (", "", "cannot be loaded: SyntaxError"),
        ("{}['key']", "", "KeyError: 'key' at etl.py:13"),
        ("sys.exit(2)", "", "exits with 2"),
        ("sales().select('missing')", "", "`missing`"),
        ("import os; os.system('true')", "", "--for-real"),
        ("sales().write.json(f'{home}/out')", "--faulty 'other > 1'", "`other`"),
        ("pass", "--output x", "needs one"),
        ("pass", "--py-files none.zip", "none.zip"),
    ],
)
def test_bad_usage_is_one_line(run, source, options, message):
    ran = run(source, options)
    assert ran.status == 2 and message in ran.err.splitlines()[-1]


def test_for_real_has_its_effects_and_its_own_status(run, tmp_path):
    ran = run("sales().write.json(f'{home}/copy'); spark.stop()", "--for-real")
    assert (ran.status, ran.report, ran.out) == (0, None, "the script begins\n")
    assert (tmp_path / "copy/_SUCCESS").exists()

    ran = run(f"{STAGES}try:\n    {CRASH}except Exception:\n    sys.exit(9)", "--for-real")
    assert (ran.status, ran.culprits) == (9, ["sales.csv:4"])
    assert (tmp_path / "silver/_SUCCESS").exists() and AGAIN not in ran.notes


def test_for_real_follows_statements_and_older_files(run, spark, tmp_path):
    spark.sql(f"CREATE TABLE kept (n INT) USING parquet LOCATION '{tmp_path}/kept'")
    source = """
    spark.sql("INSERT INTO kept SELECT n FROM {sales} WHERE n < 100", sales=sales())
    spark.sql("INSERT INTO kept SELECT 1 / n FROM kept")
    """
    try:
        spark.sql("INSERT INTO kept VALUES (5)")
        ran = run(source, "--for-real")
    finally:
        spark.sql("DROP TABLE kept")
    assert (ran.status, ran.culprits) == (1, ["sales.csv:4"])
    assert "Traceback" in ran.err and AGAIN not in ran.notes


def test_nobody_is_blamed_if_the_inputs_have_changed(run):
    source = f"{STAGES}try:\n    {CRASH}finally:\n    (home / 'sales.csv').write_text('n\\nb,0\\n')"
    ran = run(source, "--for-real")
    assert (ran.status, ran.report["status"], ran.culprits) == (1, "unexplained", [])
    assert "changed since the run (1 file: sales.csv)" in ran.notes


def test_a_guard_that_exits_leads_to_the_rows_that_it_counts(run):
    source = """
    sales().write.parquet(f"{home}/bronze")
    if spark.read.parquet(f"{home}/bronze").filter("n NOT BETWEEN 1 AND 9").count():
        sys.exit("bad sales")
    """
    assert run(source).culprits == ["sales.csv:4", "sales.csv:7"]
    ran = run("assert sales().count() > 100")
    assert (ran.status, ran.culprits) == (3, []) and "without any records" in ran.notes


def test_for_real_tests_its_outputs_and_writes_a_job_for_the_minimal_input(run, spark, tmp_path):
    source = """
    sales().write.parquet(f"{home}/bronze", "overwrite")
    spark.read.parquet(f"{home}/bronze").groupBy("shop").agg(F.sum("n").alias("total")).show()
    """
    ran = run(source, "--for-real --faulty 'total > 100' --out case")
    assert (ran.status, ran.culprits) == (0, ["sales.csv:7"])
    job = runpy.run_path("case/job.py")["job"]
    minimal = spark.read.csv(f"{tmp_path}/case/sales.csv", "shop STRING, n INT", header=True)
    assert job(sales=minimal).collect() == [("b", 900)]


def test_a_query_needs_no_input_for_what_it_names(command, write):
    path = write("numbers.csv", [1, 0, 2])
    assert command(f"--sql 'SELECT 1 / int(_c0) FROM csv.`{path}`'").culprits == ["numbers.csv:2"]
    assert command("--sql 'SELECT 1 / 0'").status == 2
