"""Rows of a small table that share a key multiply the rows that join them."""

import pytest

SHOPS = ["shop,town", *(f"S{n},{'NSEW'[n % 4]}" for n in range(30))]
SIZES = pytest.mark.parametrize("sales", [300, 24_000], ids=["held", "sampled"])


@pytest.fixture
def culprit_lines(debug_tables):
    def debug(sales, more_shops):
        tables = {
            "t": ["id,shop", *(f"{n},S{n % 30}" for n in range(sales))],
            "shops": [*SHOPS, *more_shops],
        }
        query = "SELECT count(*) AS x FROM t JOIN shops USING (shop)"
        report = debug_tables(query, tables, f"x > {sales}")
        assert report.status == "found", report.notes
        assert report.total.spark_jobs <= 40
        culprits = [r for cause in report.causes for r in cause.records if r.role == "culprit"]
        assert {record.input for record in culprits} == {"shops"}
        return sorted(record.line for record in culprits)

    return debug


@SIZES
def test_both_rows_of_one_key(culprit_lines, sales):
    assert culprit_lines(sales, ["S3,Elsewhere"]) == [5, 32]


@SIZES
def test_the_later_rows_of_several_keys(culprit_lines, sales):
    assert culprit_lines(sales, ["S3,X", "S8,Y", "S20,Z"]) == [32, 33, 34]


@SIZES
def test_a_table_that_is_there_twice(culprit_lines, sales):
    assert culprit_lines(sales, SHOPS[1:]) == [*range(32, 62)]
