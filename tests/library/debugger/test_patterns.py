"""Many records at fault: their count, a short predicate, and few Spark jobs."""

import json
import random
import runpy
from operator import add

import pytest
from pyspark.sql import functions as F

import rowsift
from rowsift.rdd.backend import RddBackend
from rowsift.render.files import write_quarantine
from rowsift.sql.survey import TableSurvey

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
    assert str(report).startswith(
        f"{bad:,} records of pay where {found[0]}, such as one with amount"
    )
    assert report.to_html().count("ordinary: ") <= 2
    assert report.causes[0].records[0].fields == ["amount"]
    assert without("pay", spark.read.csv(str(path), header=True)).count() == len(lines) - bad


@pytest.mark.parametrize("name", ["id", "'k' || id"], ids=["number", "text"])
def test_copies_are_not_sought_where_ids_are_unique(spark, tmp_path, explain, monkeypatch, name):
    amount = "(10 + id * 37 % 90) * if(id % 7 = 3, 5, 1) AS amount"
    rows = spark.range(20_000, numPartitions=2).selectExpr(
        f"{name} id", "'a' || id % 7 app", amount
    )
    rows.write.parquet(str(tmp_path / "pay"))
    sought, later_copies = [], TableSurvey.later_copies
    monkeypatch.setattr(
        TableSurvey, "later_copies", lambda *given: sought.append(given) or later_copies(*given)
    )
    query, pay = "SELECT avg(amount) AS mean FROM pay", rowsift.table(tmp_path / "pay")
    found, *_ = explain(query, "mean > 60", 24, pay=pay)
    assert (found, sought) == (("app = 'a3'", 2_857), [])


def test_a_file_loaded_twice(spark, write, explain):
    days = [[HEADER, *payments(3_000, first=3_000 * day)[0]] for day in range(4)]
    for name, rows in zip(["0", "1", "2", "3", "2 (1)"], [*days, days[2]], strict=True):
        folder = write(f"pay/day{name}.csv", rows).parent
    query = "SELECT id DIV 3000 AS day, count(*) AS n FROM pay GROUP BY day"
    found, without, report = explain(query, "n > 3000", 20, pay=rowsift.table(folder))
    assert found == ("_metadata.file_name = 'day2%20(1).csv'", 3_000)
    assert ", which repeat other records," in str(report)
    original = report.to_json()["causes"][0]["original"]
    assert original["file"].endswith("day2.csv") and original["line"] == 2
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

    found, without, report = explain(job, "out[1] > 1500", 16, pay=rowsift.lines(folder))
    assert "day1-again:1 repeats " in str(report)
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


def test_a_source_in_other_units_is_named_whole(debug_tables):
    draw = random.Random(1)
    readings = [(draw.choice("abcd"), draw.gauss(20, 3)) for _ in range(400)]
    rows = [f"{make},{t * 1.8 + 32 if make == 'c' else t:.1f}" for make, t in readings]
    report = debug_tables("SELECT avg(t) AS mean FROM t", {"t": ["make,t", *rows]}, "mean > 25")
    assert report.causes[0].pattern.where == "make = 'c'"


def test_a_source_that_sends_zero(debug_tables):
    lines, bad = payments(400, lambda _: 0.0, lambda app, _: app == "till")
    report = debug_tables("SELECT avg(amount) AS mean FROM t", {"t": [HEADER, *lines]}, "mean < 27")
    assert (report.causes[0].pattern.where, report.causes[0].pattern.rows) == ("app = 'till'", bad)


def test_partners_that_were_loaded_again_are_all_blamed(debug_tables):
    sales = ["id,shop,amount", *(f"{n},{n % 39},{10 + n % 7}" for n in range(390))]
    shops = [f"{n},k{n % 3},{n % 5}" for n in range(39)]
    again = [f"{n},k0,{n % 4}" for n in range(0, 39, 3)]
    query = "SELECT kind, sum(amount) AS x FROM t JOIN shops USING (shop) GROUP BY kind"
    report = debug_tables(
        query, {"t": sales, "shops": ["shop,kind,cut", *shops, *again]}, "x > 2500"
    )
    blamed = {r.line for cause in report.causes for r in cause.records if r.role == "culprit"}
    assert blamed == set(range(41, 54)) and report.causes[0].repetition


def test_under_a_join_no_single_row_of_very_many_is_tried(debug_tables):
    lines, bad = payments(12_000, cents)
    query = "SELECT sum(amount * rate) AS total FROM t JOIN rates USING (region)"
    tables = {"t": [HEADER, *lines], "rates": ["region,rate", "n,1.0", "s,1.1"]}
    report = debug_tables(query, tables, "total > 500000")
    assert report.causes[0].pattern.rows == bad
    assert report.total.spark_jobs <= 12


def hits(count, user=lambda n: f"u{n * 7 % 97}", page=lambda n: n % 5, first=0):
    return [
        f"{n},p{page(n)},{user(n)},{['web', 'ios'][n % 2]}" for n in range(first, first + count)
    ]


HITS = "SELECT page, count(*) AS n FROM t GROUP BY page"


@pytest.mark.parametrize(("honest", "bad"), [(500, 900), (12_000, 3_500)])
def test_a_bot_that_inflates_a_count(debug_tables, honest, bad):
    rows = ["id,page,name,app", *hits(honest), *hits(bad, lambda _: "bot", lambda _: 3, honest)]
    [cause] = debug_tables(HITS, {"t": rows}, f"n > {honest * 0.45}").causes
    assert (cause.pattern.where, cause.pattern.rows) == ("name = 'bot'", bad)


def test_a_bot_among_lines(debug_lines):
    def job(lines):
        return lines.map(lambda line: (line.split(",")[1], 1)).reduceByKey(add)

    lines = [*hits(1_000), *hits(400, lambda _: "bot", lambda _: 3, 1_000)]
    pattern = debug_lines(job, "out[1] > 250", lines=lines).causes[0].pattern
    assert (pattern.where, pattern.rows) == ("line.split(',')[2] == 'bot'", 400)


def test_guests_of_every_page_are_no_bot(debug_tables):
    def name(n):
        return "guest" if n % 7 < 3 else f"u{n % 97}"

    rows = ["id,page,name,app", *hits(1_000, name), *hits(100, name, lambda _: 3, 1_000)]
    assert debug_tables(HITS, {"t": rows}, "n > 250").causes == []


def test_lines_are_shuffled_for_copies_once_for_all_failures(spark, write, monkeypatch):
    seen, trace = [], RddBackend.trace

    def with_a_survey(backend, failure):
        before = backend.meter.cost().spark_jobs
        copies = backend.survey(0).later_copies(None, backend.runner.everything())
        seen.append((len(copies.rows), backend.meter.cost().spark_jobs > before))
        return trace(backend, failure)

    monkeypatch.setattr(RddBackend, "trace", with_a_survey)
    lines = payments(200)[0]
    pay = rowsift.lines(write("pay.txt", [*lines, lines[5], "a,n,web,1,-9e6", "b,s,web,1,-9e6"]))
    rowsift.debug(rdd_totals, {"pay": pay}, lambda out: out[1] < 0, spark=spark, explain_all=True)
    assert seen == [(1, True), (1, False)]
