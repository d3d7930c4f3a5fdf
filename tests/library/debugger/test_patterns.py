"""Many records at fault: their count, a short predicate, and few Spark jobs."""

import json
import random
import runpy
from operator import add

import pytest
from pyspark.sql import functions as F

import rowsift
from rowsift.render.files import write_quarantine

HEADER = "id,region,app,version,amount"
TOTALS = "SELECT region, sum(amount) AS total FROM pay GROUP BY region"


def payments(count, spoil=lambda amount: amount, is_bad=None, first=0):
    """The lines, and how many of them are bad."""
    is_bad = is_bad or (lambda app, version: (app, version) == ("web", 6))
    draw, lines, bad = random.Random(first), [], 0
    for number in range(first, first + count):
        region, app = draw.choice("ns"), draw.choice(["web", "ios", "till"])
        version, amount = draw.randrange(1, 9), round(draw.lognormvariate(3, 1), 2)
        bad += is_bad(app, version)
        amount = spoil(amount) if is_bad(app, version) else amount
        lines.append(f"{number},{region},{app},{version},{amount}")
    return lines, bad


def cents(amount):
    return round(amount * 100)


def rdd_totals(pay):
    fields = pay.map(lambda line: line.split(","))
    return fields.map(lambda sale: (sale[1], float(sale[4]))).reduceByKey(add)


@pytest.fixture
def explain(spark, tmp_path):
    def explain(job, faulty, most_jobs, **inputs):
        report = rowsift.debug(job, inputs, faulty, spark=spark)
        assert report.status == "found", report.notes
        assert report.total.spark_jobs <= most_jobs
        _, code = write_quarantine(report, tmp_path / "bad.jsonl")
        pattern = report.to_json()["causes"][0]["pattern"]
        found = pattern and (pattern["where"], pattern["rows"])
        return found, runpy.run_path(str(code))["without_culprits"], report

    return explain


def test_one_source_sends_cents(spark, write, explain):
    lines, bad = payments(30_000, cents)
    path = write("pay.csv", [HEADER, *lines])
    found, without, report = explain(TOTALS, "total > 600000", 30, pay=rowsift.table(path))
    assert found == ("app = 'web' AND version = 6", bad)
    assert str(report).startswith(f"{bad:,} records of pay where app = 'web' AND version = 6 met")
    assert report.causes[0].records[0].fields == ["amount"]
    assert without("pay", spark.read.csv(str(path), header=True)).count() == len(lines) - bad


def test_a_file_loaded_twice(spark, write, explain):
    days = [[HEADER, *payments(3_000, first=3_000 * day)[0]] for day in range(4)]
    for name, rows in zip(["0", "1", "2", "3", "2 (1)"], [*days, days[2]], strict=True):
        folder = write(f"pay/day{name}.csv", rows).parent
    query = "SELECT id DIV 3000 AS day, count(*) AS n FROM pay GROUP BY day"
    found, without, _ = explain(query, "n > 3000", 20, pay=rowsift.table(folder))
    assert found == ("_metadata.file_name = 'day2%20(1).csv'", 3_000)
    kept = without("pay", spark.read.csv(str(folder), header=True))
    assert kept.count() == kept.distinct().count() == 12_000


@pytest.mark.parametrize("grouped", [False, True])
def test_keys_without_a_partner(write, explain, grouped):
    def job(flights, airports):
        joined = flights.join(airports, "dest", "left")
        return joined.groupBy("zone").count() if grouped else joined.select("id", "zone")

    lost = ["O'H", "${x}", "S\\J"]
    dests = [lost[n % 3] if n % 40 == 0 else f"A{n % 30}" for n in range(2_000)]
    flights = write(
        "flights.jsonl", (json.dumps({"id": n, "dest": d}) for n, d in enumerate(dests))
    )
    airports = write("airports.csv", ["dest,zone", *(f"A{n},z{n % 4}" for n in range(30))])
    inputs = {"flights": rowsift.table(flights), "airports": rowsift.table(airports)}
    found, _, report = explain(job, "zone IS NULL", 30, **inputs)
    assert found == (r"dest IN ('\u0024{x}', 'O\'H', 'S\\J')", 50)
    assert report.complete


def test_rows_that_crash_alike(write, explain):
    def job(pay):
        return pay.groupBy("region").agg(F.sum(F.col("amount").cast("double")))

    lines, bad = payments(2_000, lambda amount: "n/a", lambda app, version: version >= 7)
    found, *_ = explain(job, None, 20, pay=rowsift.table(write("pay.csv", [HEADER, *lines])))
    assert found == ("version IN (7, 8)", bad)


def test_a_part_of_one_source_is_no_pattern(write, explain):
    chance = random.Random(1)
    lines, _ = payments(600, lambda a: f"{a} EUR", lambda app, _: app == "web")
    lines = [line.removesuffix(" EUR") if chance.random() < 0.6 else line for line in lines]
    query = "SELECT CAST(amount AS double) FROM pay"
    assert explain(query, None, 12, pay=rowsift.table(write("p.csv", [HEADER, *lines])))[0] is None


def test_only_the_value_itself_tells_the_rows(write, explain):
    lines, _ = payments(400)
    for n in random.Random(1).sample(range(400), 30):
        lines[n] = f"{lines[n].rpartition(',')[0]},{-20_000 - n}"
    found, *_ = explain(
        TOTALS, "total < 0", 20, pay=rowsift.table(write("p.csv", [HEADER, *lines]))
    )
    assert found == ("amount < 0", 30)


@pytest.mark.parametrize(
    ("faulty", "where"), [("total IS NULL", "k = 3"), ("k = 2 AND total < 1000", None)]
)
def test_a_whole_group_is_blamed_only_for_its_values(debug_tables, faulty, where):
    rows = ["k,v", *(f"{n % 5},{'' if n % 5 == 3 else 1 + n % 3}" for n in range(200))]
    report = debug_tables("SELECT k, sum(v) AS total FROM t GROUP BY k", {"t": rows}, faulty)
    assert [cause.pattern.where for cause in report.causes[:1]] == [where] * bool(where)


@pytest.mark.parametrize("spoil", [cents, lambda amount: f"{amount} EUR"], ids=["cents", "crash"])
def test_lines(spark, write, explain, spoil):
    lines, bad = payments(30_000, spoil)
    path = write("pay.txt", lines)
    found, without, _ = explain(rdd_totals, "out[1] > 600000", 12, pay=rowsift.lines(path))
    assert found == ("line.split(',')[2] == 'web' and line.split(',')[3] == '6'", bad)
    assert without("pay", spark.sparkContext.textFile(str(path))).count() == len(lines) - bad


def test_a_file_of_lines_loaded_twice(spark, write, explain):
    days = [payments(500, first=500 * day)[0] for day in range(3)]
    for name, lines in zip(["0", "1", "2", "1-again"], [*days, days[1]], strict=True):
        folder = write(f"pay/day{name}", lines).parent

    def job(pay):
        return pay.map(lambda line: ("all", 1)).reduceByKey(add)

    found, without, _ = explain(job, "out[1] > 1500", 16, pay=rowsift.lines(folder))
    assert found == ("file == 'day1-again'", 500)
    kept = without("pay", spark.sparkContext.textFile(str(folder))).collect()
    assert sorted(kept) == sorted(line for lines in days for line in lines)


@pytest.mark.parametrize("count", [400, 24_000], ids=["all rows seen", "a sample"])
def test_a_range_of_ids_takes_in_no_innocent_rows(spark, debug_tables, count):
    bad = range(count // 4, count // 4 + count // 10, 2)
    lines = [f"{n},{n % 2},{(40 + n * 37 % 81) * (100 if n in bad else 1)}" for n in range(count)]
    query = "SELECT shop, avg(amount) AS mean FROM t GROUP BY shop"
    report = debug_tables(query, {"t": ["id,shop,amount", *lines]}, "mean > 130")
    blamed = {r.line - 2 for cause in report.causes for r in cause.records if r.role == "culprit"}
    assert blamed and blamed <= set(bad)
    rows = spark.createDataFrame(
        [[*map(int, n.split(","))] for n in lines], ["id", "shop", "amount"]
    )
    assert {row.id for row in rows.where(report.causes[0].pattern.where).collect()} <= {*bad}


@pytest.mark.parametrize("count", [2_000, 40_000])
def test_a_few_honest_rows_of_the_faulty_source_are_in_no_pattern(spark, debug_tables, count):
    bad = {n for n in range(count) if n % 20 == 0 and n % 1_900}
    rows = [
        (n, "web" if n % 20 == 0 else "till", (40 + n * 37 % 81) * (100 if n in bad else 1))
        for n in range(count)
    ]
    lines = ["id,app,amount", *(",".join(map(str, row)) for row in rows)]
    report = debug_tables("SELECT avg(amount) AS mean FROM t", {"t": lines}, "mean > 130")
    matching = spark.createDataFrame(rows, lines[0].split(",")).where(
        report.causes[0].pattern.where
    )
    assert {row.id for row in matching.collect()} == bad
