"""Rows lack a partner because one row of the other table misspells their key."""

import pytest
from pyspark.sql import functions as F

from rowsift.sql.near_keys import NearKeySearch
from rowsift.sql.spelling import Convention

SALES = ["id,shop,day,n", *(f"{n},S{n % 4},{n % 3},{2 + n % 5}" for n in range(120))]
BY_TOWN = "SELECT town, sum(n) total FROM t LEFT JOIN shops USING (shop) GROUP BY town"
ORPHANS = "SELECT * FROM t ANTI JOIN shops USING (shop)"


def shops(second="S1"):
    return ["shop,town,rate", "S0,Ayr,1.0", f"{second},Bath,1.1", "S2,Cork,1.2", "S3,Ayr,1.3"]


def blamed(report):
    return sorted(r.text for cause in report.causes for r in cause.records if r.role == "culprit")


def pointers(report):
    return [note for note in report.notes if note.startswith("Look at")]


def assert_points_to_the_shop(report):
    assert (report.status, report.causes) == ("unexplained", []), report.notes
    [note] = pointers(report)
    assert "shops.csv:3" in note and "30 records of t with shop = 'S1'" in note


@pytest.fixture
def scans(monkeypatch):
    """One entry for each pass over both inputs."""
    seen, scan = [], NearKeySearch._misspelt
    monkeypatch.setattr(NearKeySearch, "_misspelt", lambda *given: seen.append(1) or scan(*given))
    return seen


@pytest.mark.parametrize(
    ("query", "faulty", "key"),
    [
        (BY_TOWN, "town IS NULL", "s1"),
        ("SELECT id, town FROM shops RIGHT JOIN t USING (shop)", "town IS NULL", "0S1"),
        (f"SELECT shop, count(*) AS lost FROM ({ORPHANS}) GROUP BY shop", "lost > 0", "S1 "),
        (ORPHANS, "true", "s1"),
        ("SELECT count(*) x FROM t WHERE shop NOT IN (SELECT shop FROM shops)", "x > 0", "s1"),
        (
            "SELECT shop, sum(n * rate) x FROM t LEFT JOIN shops USING (shop) GROUP BY shop",
            "x IS NULL",
            "s1",
        ),
        ("SELECT sum(n * rate) x FROM t LEFT JOIN shops USING (shop)", "x < 500", "s1"),
        (
            "SELECT * FROM (SELECT shop, sum(n) FROM t GROUP BY 1) LEFT JOIN shops USING (shop)",
            "town IS NULL",
            "s1",
        ),
        (
            "SELECT nvl(town, raise_error('no town')) FROM t LEFT JOIN shops USING (shop)",
            None,
            "s1",
        ),
    ],
    ids=["left", "right", "anti", "rows", "not in", "null sum", "low sum", "totals", "crash"],
)
def test_the_partner_is_named_and_nobody_is_blamed(debug_tables, query, faulty, key):
    report = debug_tables(query, {"t": SALES, "shops": shops(key)}, faulty)
    assert_points_to_the_shop(report)
    assert f"its key shop = {key!r}" in pointers(report)[0]


def test_a_check_for_orphans_blames_none_of_them(debug_tables):
    def job(t, shops):
        assert t.join(shops, "shop", "left_anti").count() == 0
        return t

    assert_points_to_the_shop(debug_tables(job, {"t": SALES, "shops": shops("s1")}))


def test_one_part_of_a_key_is_misspelt(debug_tables):
    rates = ["day,shop,rate", *(f"{day},S{shop},1.5" for day in range(3) for shop in range(4))]
    rates[6] = "1,s1,1.5"

    def job(t, rates):
        return t.join(rates, ["day", "shop"], "left").agg(F.count_if(F.isnull("rate")).alias("x"))

    report = debug_tables(job, {"t": SALES, "rates": rates}, "x > 0")
    assert report.causes == []
    assert "10 records of t with day = 1, shop = 'S1'" in pointers(report)[0]


@pytest.mark.parametrize(("query", "faulty"), [(BY_TOWN, "town IS NULL"), (ORPHANS, "true")])
def test_true_orphans_beside_them_are_blamed_alone(debug_tables, query, faulty):
    orphans = [f"{n},S9,1,3" for n in range(200, 210)]
    tables = {"t": [SALES[0], *orphans, *SALES[1:]], "shops": shops("s1")}
    report = debug_tables(query, tables, faulty, until_clean=True)
    assert blamed(report) == orphans
    assert all(cause.pattern.rows == len(orphans) for cause in report.causes if cause.pattern)
    assert "shops.csv:3" in pointers(report)[0]


@pytest.mark.parametrize("count", [1, 10])
def test_rows_that_misspell_a_key_which_others_join_are_blamed(debug_tables, count):
    typos = [f"{n},s1,1,3" for n in range(200, 200 + count)]
    report = debug_tables(BY_TOWN, {"t": [*SALES, *typos], "shops": shops()}, "town IS NULL")
    assert (blamed(report), pointers(report)) == (typos, [])


def with_one_more_shop(keys, in_sales, in_shops, count):
    sales = [f"{n},{keys[n % len(keys)]},1,3" for n in range(60)]
    own = [f"{n},{in_sales},1,3" for n in range(200, 200 + count)]
    towns = [f"{key},Town {n},1.0" for n, key in enumerate([in_shops, *keys])]
    return {"t": [SALES[0], *sales, *own], "shops": [shops()[0], *towns]}, own


SPELLINGS = [
    (["S0", "S2"], "S1", "s1"),
    (["ayr", "cork"], "bath", "bath "),
    (["Ayr", "Fort William"], "Port Talbot", "Port talbot"),
    (["0A", "0B"], "0C", "C"),
]


@pytest.mark.parametrize(("keys", "usual", "odd"), SPELLINGS)
@pytest.mark.parametrize("count", [1, 3])
def test_a_few_rows_that_spell_as_usual_are_spared(debug_tables, keys, usual, odd, count):
    tables, _ = with_one_more_shop(keys, usual, odd, count)
    report = debug_tables(BY_TOWN, tables, "town IS NULL")
    assert report.causes == []
    assert "shops.csv:2" in pointers(report)[0]


@pytest.mark.parametrize("count", [1, 12])
def test_rows_that_spell_oddly_are_blamed_however_many(debug_tables, count):
    tables, own = with_one_more_shop(["S0", "S2"], "s1", "S1", count)
    report = debug_tables(BY_TOWN, tables, "town IS NULL")
    assert (blamed(report), pointers(report)) == (own, [])


def test_where_both_spellings_are_usual_both_are_named_and_nobody_is_blamed(debug_tables):
    tables, _ = with_one_more_shop(["S0", "s2"], "s1", "S1", 2)
    report = debug_tables(BY_TOWN, tables, "town IS NULL")
    [note] = pointers(report)
    assert (report.causes, "'s1'" in note, "'S1'" in note) == ([], True, True)


@pytest.mark.parametrize(
    ("keys", "usual", "odd"),
    [(["10115", "94103"], "02121", "2121"), (["7", "12"], "5", "05"), (["07", "12"], "05", "5")],
)
def test_a_code_of_digits_has_its_zeros_where_the_others_have_one_width(keys, usual, odd):
    assert (Convention(keys).fits(usual), Convention(keys).fits(odd)) == (True, False)


def test_orphans_that_a_check_allows_are_not_blamed(debug_tables):
    def job(t, shops):
        joined = t.join(shops, "shop", "left")
        assert joined.where("town IS NULL").count() / joined.count() < 0.05
        return joined

    tables = {"t": [*SALES, "200,S9,1,3"], "shops": shops("s1")}
    assert_points_to_the_shop(debug_tables(job, tables))


def test_true_orphans_are_blamed_without_another_pass(debug_tables, scans):
    report = debug_tables(BY_TOWN, {"t": SALES, "shops": shops("S7")}, "town IS NULL")
    assert (blamed(report), scans) == (sorted(SALES[2::4]), [])


def test_an_absurd_value_among_them_is_blamed_without_another_pass(debug_tables, scans):
    tables = {"t": [*SALES, "200,S1,1,9000"], "shops": shops("s1")}
    report = debug_tables(BY_TOWN, tables, "total > 5000")
    assert (blamed(report), scans) == (["200,S1,1,9000"], [])
