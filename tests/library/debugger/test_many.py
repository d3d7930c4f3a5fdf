"""Many bad records take a few Spark jobs, and not a few for each."""

from operator import add

import pytest
from pyspark.sql import functions as F

BAD = range(7, 2000, 50)


def sales(bad_amount):
    return [f"shop{n % 23},{bad_amount if n in BAD else n % 90}" for n in range(2000)]


def rdd_totals(lines):
    fields = lines.map(lambda line: line.split(","))
    return fields.map(lambda sale: (sale[0], int(sale[1]))).reduceByKey(add)


def totals(t):
    return t.groupBy("shop").agg(F.sum(F.col("amount").cast("int")).alias("total"))


def culprit_lines(report):
    assert report.status == "found", report.notes
    return sorted(r.line for cause in report.causes for r in cause.records if r.role == "culprit")


@pytest.mark.parametrize("bad", ["n/a", "-900000"])
def test_all_bad_rows_of_a_table(debug_tables, bad):
    report = debug_tables(
        totals, {"t": ["shop,amount", *sales(bad)]}, "total < 0", until_clean=True
    )
    assert culprit_lines(report) == [n + 2 for n in BAD]
    assert report.total.spark_jobs <= 14  # With those that find and confirm their pattern.


@pytest.mark.parametrize("bad", ["n/a", "-900000"])
def test_all_bad_lines(debug_lines, bad):
    report = debug_lines(rdd_totals, "out[1] < 0", lines=sales(bad), until_clean=True)
    assert culprit_lines(report) == [n + 1 for n in BAD]
    assert report.total.spark_jobs <= 12


def test_the_cure_of_one_output_is_all_that_spoil_it(debug_tables):
    rows = ["shop,amount", *sales(-900_000), "shop1,-3"]
    report = debug_tables("SELECT sum(amount) AS total FROM t", {"t": rows}, "total < 0")
    assert culprit_lines(report) == [n + 2 for n in BAD]
    assert report.causes[0].pattern.rows == 40


@pytest.mark.parametrize(
    "parse",
    [
        lambda: F.col("amount").cast("int"),
        lambda: F.udf(lambda text: int(text), "int")("amount"),
        lambda: F.pandas_udf(lambda texts: texts.astype(int), "long")("amount"),
    ],
    ids=["cast", "udf", "pandas"],
)
def test_one_crashing_row_is_found_in_one_pass(debug_tables, parse):
    def job(t):
        return t.groupBy("shop").agg(F.sum(parse()))

    report = debug_tables(job, {"t": ["shop,amount", *sales(1)[:900], "shop1,n/a", *sales(1)]})
    assert culprit_lines(report) == [902]
    assert report.total.spark_jobs <= 6


def test_a_rate_of_filled_values_names_the_nulls_under_its_limit_too(debug_tables):
    rows = ["id,email", *(f"{n},{'' if n in BAD else f'u{n}@example.com'}" for n in range(2000))]
    report = debug_tables("SELECT count(email) / count(*) AS x FROM t", {"t": rows}, "x < 0.99")
    assert culprit_lines(report) == [n + 2 for n in BAD]


def test_a_crash_on_every_row_names_the_column_and_a_value(debug_tables):
    rows = ["id,price", *(f"{n},{n} EUR" for n in range(50))]
    query = "SELECT CAST(id AS long), CAST(price AS int) FROM t"
    report = debug_tables(query, {"t": rows}, until_clean=True)
    assert report.status == "found"
    assert "crash alike, on values of t such as price = '0 EUR'" in report.notes[0]
    assert [record.role for cause in report.causes for record in cause.records] == ["witness"]


def test_rows_that_crash_a_udf_alike_are_not_probed_one_by_one(debug_tables):
    def job(t):
        return t.select(F.udf(int, "int", useArrow=False)("amount"))

    report = debug_tables(job, {"t": ["shop,amount", *sales("n/a")]}, until_clean=True)
    assert culprit_lines(report) == [n + 2 for n in BAD]
    assert report.total.probes < len(BAD)


FEW_BAD = range(100, 160, 2)


def amounts(spoil):
    honest = ((n, 40 + n * 37 % 81) for n in range(200))
    return [f"{n % 2},{spoil(amount) if n in FEW_BAD else amount}" for n, amount in honest]


@pytest.mark.parametrize(
    ("value", "limit", "spoil"),
    [
        ("avg(int(amount IS NULL))", 0.1, lambda amount: ""),
        ("sum(amount)", 150_000, lambda amount: amount * 100),
        ("avg(amount)", 500, lambda amount: amount * 100),
    ],
    ids=["a rate", "a total", "a mean"],
)
def test_bad_rows_that_the_limit_would_let_through_are_named_too(debug_tables, value, limit, spoil):
    query = f"SELECT shop, count(*), {value} AS v FROM t GROUP BY shop"
    report = debug_tables(query, {"t": ["shop,amount", *amounts(spoil)]}, f"v > {limit}")
    assert culprit_lines(report) == [n + 2 for n in FEW_BAD]


def test_bad_lines_that_the_limit_would_let_through_are_named_too(debug_lines):
    report = debug_lines(rdd_totals, "out[1] > 150_000", lines=amounts(lambda own: own * 100))
    assert culprit_lines(report) == [n + 1 for n in FEW_BAD]


def test_honest_rows_above_a_percentile_are_not_named(debug_tables):
    query = "SELECT shop, percentile(amount, 0.6) AS v FROM t WHERE shop = 0 GROUP BY shop"
    report = debug_tables(query, {"t": ["shop,amount", *amounts(lambda own: own * 100)]}, "v > 95")
    blamed = {r.line - 2 for cause in report.causes for r in cause.records if r.role == "culprit"}
    assert blamed <= set(FEW_BAD)


def test_many_bad_rows_of_a_dimension_take_no_pass_each(debug_tables):
    shops = ["shop,cap", *(f"{n},{-5 if n % 10 == 3 else 2 + n % 7}" for n in range(400))]
    tables = {"t": ["id,shop,n", *(f"{n},{n},{1 + n % 9}" for n in range(300))], "shops": shops}
    query = "SELECT id, n * cap AS x FROM t LEFT JOIN shops USING (shop)"
    report = debug_tables(query, tables, "x < 0", until_clean=True)
    assert culprit_lines(report) == list(range(5, 302, 10))
    assert report.total.spark_jobs < len(culprit_lines(report))
