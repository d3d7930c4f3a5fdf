"""The checks that a job has already serve as its oracle."""

import chispa
import pandera.pandas as pa
import pytest
from pyspark.sql import functions as F
from pyspark.testing import assertDataFrameEqual

ROWS = ["shop,n", *(f"s{n % 7},{n % 50 + 1}" for n in range(300)), "s3,-5", "s4,7", "s5,-8"]


def count_guard(t):
    bad, total = t.filter("n < 0").count(), t.count()
    if bad > 0:
        raise ValueError(f"{bad} of {total} rows are negative")
    return t


def old_and_new(t):
    return (t.groupBy("shop").agg(F.sum(n).alias("total")) for n in (F.abs("n"), "n"))


def with_pyspark(t):
    assertDataFrameEqual(*old_and_new(t))
    return t


def with_chispa(t):
    chispa.assert_df_equality(*old_and_new(t), ignore_row_order=True)
    return t


def with_pandera(t):
    pa.DataFrameSchema({"n": pa.Column(checks=pa.Check.ge(0))}).validate(t.toPandas())
    return t


def culprits(report):
    records = [record for cause in report.causes for record in cause.records]
    return sorted({record.text for record in records if record.role == "culprit"})


@pytest.mark.parametrize(
    ("job", "error", "calls"),
    [
        (count_guard, "ValueError: 2 of 303", 3),
        (with_pyspark, "PySparkAssertionError", 2),
        (with_chispa, "DataFramesNotEqualError", 2),
        (with_pandera, "SchemaError", 2),
    ],
)
def test_a_check_leads_to_all_its_culprits_in_a_few_calls(debug_tables, job, error, calls):
    called = []
    report = debug_tables(lambda t: called.append(1) or job(t), {"t": ROWS})
    assert (report.status, culprits(report)) == ("found", ["s3,-5", "s5,-8"])
    assert report.causes[0].failure.summary.startswith(error)
    assert len(called) == calls


def test_rows_that_are_counted_for_another_reason_are_not_blamed(debug_tables):
    def job(t):
        least = t.agg(F.min("n")).collect()[0][0]
        t.filter("n = 7").count()
        assert least is None or least > 0
        return t

    assert culprits(debug_tables(job, {"t": ["shop,n", "a,7", "b,-1", "c,2"]})) == ["b,-1"]


def test_two_counts_that_differ_lead_to_the_copies_of_a_key(debug_tables):
    def job(t, shops):
        assert t.join(shops, "shop").count() == t.count()
        return t

    shops = ["shop,town", *(f"s{n},a" for n in range(7)), "s9,a", "s9,b"]
    report = debug_tables(job, {"t": [*ROWS, "s9,1", "s9,2"], "shops": shops}, timeout=60)
    assert culprits(report) == ["s9,a", "s9,b"]


def test_of_many_rows_that_a_check_counts_one_is_explained(debug_tables):
    def job(t):
        assert t.filter("n > 40").select("shop").count() < 10
        return t

    report = debug_tables(job, {"t": ROWS}, timeout=60)
    assert culprits(report) and all(int(text[3:]) > 40 for text in culprits(report))
    assert "objects to 60 rows" in " ".join(report.notes)
