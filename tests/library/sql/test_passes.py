"""Guilt takes a pass over the full input only where a lineage cannot stand for it."""

import pytest
from pyspark.sql import functions as F

from rowsift.core.subset import Subset
from rowsift.spark import settings
from rowsift.spark.plans import PlanTable
from rowsift.sql import lineage, sideways
from rowsift.sql.backend import SqlBackend
from rowsift.sql.provenance import Block
from rowsift.sql.query import Query
from rowsift.sql.survey import TableSurvey

SALES = ["id,shop,n", *(f"{n},{n % 4},{2 + n % 5}" for n in range(40))]
BAD = "40,1,9000"
SHOPS = ["shop,town", "0,Ayr", "1,Bath", "2,Cork"]


@pytest.fixture
def passes(monkeypatch):
    """The rows that each pass left out."""
    seen, without = [], Query.without
    monkeypatch.setattr(
        Query, "without", lambda query, removed: seen.append(removed) or without(query, removed)
    )
    return seen


def culprits(report):
    assert report.status == "found", report.notes
    return [r.text for cause in report.causes for r in cause.records if r.role == "culprit"]


@pytest.mark.parametrize(
    ("query", "needed"),
    [
        ("SELECT town, sum(n) x FROM t LEFT JOIN shops USING (shop) GROUP BY town", 0),
        ("SELECT shop, grouping(shop) g, avg(n) x FROM t GROUP BY ROLLUP (shop)", 0),
        (
            "SELECT * FROM (SELECT shop, sum(n) x FROM t GROUP BY 1) JOIN shops USING (shop)",
            0,
        ),
        ("SELECT shop, sum(n) x FROM t WHERE n > (SELECT avg(n) / 99 FROM t) GROUP BY shop", 1),
        ("SELECT id, n x FROM t WHERE n > (SELECT avg(n) FROM t)", 1),
    ],
    ids=["outer join", "rollup", "joined total", "subquery", "no key"],
)
def test_passes_over_the_full_input(debug_tables, passes, query, needed):
    report = debug_tables(query, {"t": [*SALES, BAD], "shops": SHOPS}, "x > 500")
    assert culprits(report) == [BAD]
    assert len(passes) == needed


def test_two_copies_share_one_pass(debug_tables, passes):
    query = """SELECT sold, count(*) AS shops FROM
        (SELECT shop, count(*) AS sold FROM shops JOIN t USING (shop) GROUP BY shop) GROUP BY 1"""
    report = debug_tables(query, {"t": SALES, "shops": [*SHOPS, "1,Bath"]}, "sold > 15")
    assert culprits(report) == ["1,Bath"] * 2
    assert len(passes) == 1


def test_a_window_that_the_oracle_does_not_read_adds_no_rows(debug_tables):
    query = "SELECT id, n, rank() OVER (ORDER BY n) AS place FROM t"
    report = debug_tables(query, {"t": [*SALES, BAD]}, "n > 500")
    assert (culprits(report), report.traced_records) == ([BAD], 1)


def test_a_bad_name_is_found_behind_a_ranking_too_large_to_hold(debug_tables, monkeypatch):
    monkeypatch.setattr(lineage.LineageTracer.of_outputs, "__defaults__", (3,))
    query = """WITH r AS (SELECT shop, rank() OVER (ORDER BY sum(id)) place FROM t GROUP BY shop)
        SELECT a.town, b.town AS next FROM r JOIN r AS s ON s.place = r.place - 1
        JOIN shops a ON a.shop = r.shop JOIN shops b ON b.shop = s.shop"""
    report = debug_tables(query, {"t": SALES, "shops": [*SHOPS[:3], "2,?"]}, "town = '?'")
    assert culprits(report) == ["2,?"]


def test_a_late_row_of_a_sorted_table_is_not_odd(debug_tables):
    days = ["day,serial", *(f"{n},{1000 + n}" for n in range(900))]
    query = "SELECT id, serial * n AS x FROM t JOIN days ON day = 800 + id"
    report = debug_tables(query, {"t": [*SALES, "40,1,20"], "days": days}, "x > 30000")
    assert culprits(report) == ["40,1,20"]


VISITS = ["who,shop", *(f"{n},{n % 3}" for n in range(600))]


@pytest.mark.parametrize(
    "condition",
    [
        "EXISTS (SELECT 1 FROM t u WHERE u.shop = t.shop AND u.id <> t.id)",
        "NOT EXISTS (SELECT 1 FROM t u WHERE u.id = t.id + 1 AND u.shop = t.shop)",
        "n > 99999 OR id IN (SELECT id FROM t WHERE n > 2)",
        "shop IN (SELECT shop FROM visits INTERSECT SELECT shop FROM visits WHERE who > 9)",
        "shop IN (SELECT shop FROM visits)",
    ],
)
def test_partners_that_are_only_sought_do_not_multiply_the_rows(
    debug_tables, monkeypatch, condition
):
    monkeypatch.setattr(lineage, "_MOST_JOINED", 100)
    brought, collect = [], Block.collect
    monkeypatch.setattr(
        Block, "collect", lambda *given: brought.append(rows := collect(*given)) or rows
    )
    query = f"SELECT shop, sum(n) AS x FROM t WHERE {condition} GROUP BY shop"
    report = debug_tables(query, {"t": [*SALES, BAD], "visits": VISITS}, "x > 500")
    assert (culprits(report), report.notes) == ([BAD], [])
    assert not report.causes[0].by_removal and 0 < max(map(len, brought)) <= 200


def test_copies_share_no_pass_where_order_matters(spark, debug_tables, passes, monkeypatch):
    monkeypatch.setattr(lineage.LineageTracer.of_outputs, "__defaults__", (1,))
    rows = ["shop,n", "0,9000", *(f"0,{n}" for n in range(2, 14)), "0,9000"]
    report = debug_tables("SELECT shop, first(n) AS x FROM t GROUP BY 1", {"t": rows}, "x > 500")
    assert [r.line for c in report.causes for r in c.records if r.role == "culprit"] == [2]


@pytest.mark.parametrize("again", [[7] * 6_000, range(0, 9_000, 11)], ids=["one row", "retries"])
def test_copies_in_a_large_group(debug_tables, passes, again):
    rows = [f"{n},{n * 37 % 500},{n * 13 % 90}" for n in [*range(9_000), *again]]
    report = debug_tables("SELECT count(*) AS x FROM t", {"t": ["id,a,b", *rows]}, "x > 9000")
    assert report.status == "found", report.notes
    assert sum(cause.size for cause in report.causes) == len(again)
    assert min(r.line for c in report.causes for r in c.records if r.role == "culprit") == 9_002


def test_a_partner_that_is_there_many_times_is_blamed_before_any_sale(debug_tables):
    sales = ["id,shop", *(f"{n},{n % 900}" for n in range(1_800))]
    shops = ["shop,town", *(f"{n},t{n % 7}" for n in [*range(900), *[5] * 300])]
    query = "SELECT count(*) AS x FROM t JOIN shops USING (shop)"
    report = debug_tables(query, {"t": sales, "shops": shops}, "x > 1810")
    assert [(cause.size, cause.repetition[1].line) for cause in report.causes] == [(300, 7)]
    assert report.total.spark_jobs <= 12


def test_copies_that_a_sample_misses_are_found_by_their_key_alone(debug_tables, monkeypatch):
    sought = []
    monkeypatch.setattr(TableSurvey, "later_copies", lambda *given: sought.append(given))
    sales = ["id,shop", *(f"{n},{n // 2}" for n in range(12_000))]
    shops = ["shop,town", *(f"{n},t{n % 7}" for n in [*range(6_000), *[5_999] * 300])]
    query = "SELECT count(*) AS x FROM t JOIN shops USING (shop)"
    report = debug_tables(query, {"t": sales, "shops": shops}, "x > 12010")
    assert [(cause.size, cause.repetition[1].line) for cause in report.causes] == [(300, 6_001)]
    assert sought == []


@pytest.mark.since_spark(4, 1)
def test_a_trace_that_is_too_large_to_broadcast_is_shuffled(spark, debug_tables, monkeypatch):
    thresholds, collect = [], Block.collect

    def with_no_room(*given):
        thresholds.append(spark.conf.get("spark.sql.autoBroadcastJoinThreshold"))
        with settings.using(spark, {"spark.sql.maxBroadcastTableSize": "1b"}):
            return collect(*given)

    monkeypatch.setattr(Block, "collect", with_no_room)
    monkeypatch.setattr(settings, "_SMALL_BYTES", 0)  # A small input is never broadcast.
    query = "SELECT town, sum(n) x FROM t JOIN shops USING (shop) GROUP BY town"
    report = debug_tables(query, {"t": [*SALES, BAD], "shops": SHOPS}, "x > 500")
    assert (culprits(report), report.notes, thresholds[1:]) == ([BAD], [], ["-1"])


def test_totals_in_the_second_part_of_a_union_are_traced(debug_tables):
    part = (
        "SELECT shop, id % 2 AS odd, sum(n) AS sold FROM t WHERE {} GROUP BY 1, 2 HAVING sold > 0"
    )
    both = f"{part.format('id < 20')} UNION ALL {part.format('id >= 20')}"
    query = f"SELECT shop, sum(sold * 2) AS x FROM ({both}) GROUP BY ROLLUP (shop, odd)"
    report = debug_tables(query, {"t": [*SALES, BAD]}, "x > 500")
    assert (culprits(report), report.notes) == ([BAD], [])


def test_an_outputs_own_rows_go_first_in_a_large_window(debug_tables, blamed, monkeypatch):
    monkeypatch.setattr(lineage.LineageTracer.of_outputs, "__defaults__", (10,))
    query = "SELECT id, sum(n) / sum(sum(n)) OVER () AS share FROM t GROUP BY id"
    report = debug_tables(query, {"t": [*SALES, "40,1,-1"]}, "share < 0")
    assert blamed(report)["40,1,-1"] == "culprit"
    assert report.traced_records <= 11


def test_a_group_is_traced_by_a_key_that_its_function_widens(debug_tables):
    def job(t):
        total = lambda rows: rows.groupby("shop", as_index=False)["n"].sum()  # noqa: E731
        return t.groupBy("shop").applyInPandas(total, "shop long, n long")

    report = debug_tables(job, {"t": [*SALES, BAD]}, "n > 500")
    assert (culprits(report), report.traced_records) == ([BAD], 11)


def test_parts_of_a_union_with_other_labels_are_not_traced(debug_tables):
    query = """SELECT level, shop, max(x) AS x FROM (
        SELECT 'shop' AS level, shop, sum(n) AS x FROM t GROUP BY shop
        UNION ALL SELECT 'all', NULL, avg(n) FROM t) GROUP BY level, shop"""
    report = debug_tables(query, {"t": [*SALES, BAD]}, "x > 500")
    assert (culprits(report), report.traced_records) == ([BAD], 11)


def test_a_pivot_that_finds_its_own_values_is_searched_by_its_plan(debug_tables):
    def job(t):
        return t.groupBy(F.col("id") % 2).pivot("shop").max("n")

    report = debug_tables(job, {"t": [*SALES, BAD]}, "`1` > 500")
    assert culprits(report) == [BAD]
    assert report.total.spark_jobs <= 3


def test_ordinary_fields_that_make_an_absurd_value_need_no_control(
    debug_tables, passes, monkeypatch
):
    monkeypatch.setattr(lineage.LineageTracer.of_outputs, "__defaults__", (20,))
    trips = [f"{km},{km // 10 + n % 3}" for n, km in enumerate(range(100, 4_000, 70))]
    rows = {"t": ["km,hours", *trips, "3500,12"]}
    report = debug_tables("SELECT max(km / hours) AS speed FROM t", rows, "speed > 100")
    assert (culprits(report), len(passes)) == (["3500,12"], 1)


ITEMS = ["item,brand", *(f"{n},b{n % 3}" for n in range(6)), ",b1"]
SOLD = ["id,item,n", *(f"{n},{n % 7},{2 + n % 5}" for n in range(200))]


@pytest.mark.parametrize(
    ("query", "is_listed"),
    [
        ("SELECT brand, sum(n) x FROM t JOIN items USING (item) GROUP BY brand", True),
        ("SELECT brand, sum(n) x FROM items LEFT JOIN t USING (item) GROUP BY brand", True),
        ("SELECT brand, sum(n) x FROM t JOIN items USING (item) GROUP BY ROLLUP (brand)", True),
        ("SELECT brand, sum(n) x FROM t FULL JOIN items USING (item) GROUP BY brand", False),
    ],
    ids=["inner", "kept side", "rollup", "full"],
)
def test_a_small_tables_keys_are_listed_for_the_large_one(
    debug_tables, monkeypatch, query, is_listed
):
    monkeypatch.setattr(sideways, "_LARGE_BYTES", 0)
    monkeypatch.setattr(sideways, "_TINY_BYTES", 0)
    lists, where_read = [], PlanTable.where_read
    monkeypatch.setattr(
        PlanTable, "where_read", lambda *given: lists.append(given[-1]) or where_read(*given)
    )
    tables = {"t": [*SOLD, "200,4,9000"], "items": ITEMS}
    report = debug_tables(query, tables, "x > 5000")
    assert culprits(report) == ["200,4,9000"]
    assert report.traced_records >= 60 and bool(lists) == is_listed


@pytest.mark.parametrize("held", [3, 5_000])
def test_rows_whose_keys_are_listed_keep_their_lines(debug_tables, monkeypatch, held):
    monkeypatch.setattr(sideways, "_LARGE_BYTES", 0)
    monkeypatch.setattr(sideways, "_TINY_BYTES", 0)
    monkeypatch.setattr(lineage.LineageTracer.of_outputs, "__defaults__", (held,))
    prices = ["item,brand,price", *(f"{n},b{n % 3},{900 if n == 4 else 2}" for n in range(6))]
    query = "SELECT brand, sum(n * price) x FROM t JOIN items USING (item) GROUP BY brand"
    assert culprits(debug_tables(query, {"t": SOLD, "items": prices}, "x > 900")) == ["4,b1,900"]


@pytest.mark.parametrize(("counts", "calls"), [(False, 1), (True, 3)], ids=["only", "and a count"])
def test_checkpoints_are_no_reason_to_call_the_job_again(debug_tables, counts, calls):
    seen = []

    def job(t):
        seen.append(t)
        stored = t.filter("id > 0").repartition(2).localCheckpoint()
        assert not counts or stored.count() >= 0
        return stored.groupBy("shop").agg(F.sum("n").alias("x"))

    assert culprits(debug_tables(job, {"t": [*SALES, BAD]}, "x > 500")) == [BAD]
    assert len(seen) == calls


@pytest.mark.parametrize("held", [8, 36])
def test_a_partner_that_many_outputs_need_is_no_culprit(debug_tables, monkeypatch, passes, held):
    """Taking out either bid cures, and so does taking out either pool."""
    monkeypatch.setattr(lineage.LineageTracer.of_outputs, "__defaults__", (held,))
    # As behind the rounds of an auction, where no field tells the inputs apart.
    monkeypatch.setattr(SqlBackend, "at_fault", lambda *_: Subset())
    monkeypatch.setattr(SqlBackend, "reaching_among", lambda _, records: records)
    bids = ["task,pool,cores", *(f"{n},{n % 12},{1 + n % 4}" for n in range(240)), "77,6,2"]
    pools = ["pool,room", *(f"{n},{900 + n % 3}" for n in range(12))]
    query = """SELECT task, count(*) AS places, sum(cores) AS cores FROM (
        SELECT *, sum(cores) OVER (PARTITION BY pool ORDER BY task) AS demand
        FROM bids JOIN pools USING (pool)) WHERE demand <= room GROUP BY task"""
    report = debug_tables(query, {"bids": bids, "pools": pools}, "places > 1")
    assert sorted(culprits(report)) == ["77,5,2", "77,6,2"]
    # A sample that shows what a pool takes along spares its pass.
    assert any(removed.of_origin(1) for removed in passes) == (held == 8)


def test_the_rows_that_join_a_doubled_partner_get_no_pass(debug_tables, monkeypatch, passes):
    monkeypatch.setattr(lineage.LineageTracer.of_outputs, "__defaults__", (200,))
    trips = ["id,x,fare", *(f"{n},{n * 37 % 100},{5 + n % 9}" for n in range(600))]
    zones = ["low,high,town", *(f"{n},{35 if n == 20 else n + 9},Ayr" for n in range(0, 100, 10))]
    query = """SELECT town, count(*) AS n, count(DISTINCT id) AS trips, sum(fare) AS fares
        FROM trips JOIN zones ON x BETWEEN low AND high GROUP BY town"""
    report = debug_tables(query, {"trips": trips, "zones": zones}, "n > trips")
    assert sorted(culprits(report)) == ["20,35,Ayr", "30,39,Ayr"]
    assert passes and all(removed.origins() == [1] for removed in passes)


def test_keys_of_a_tiny_table_are_listed_for_an_aggregate_below_the_join(debug_tables, monkeypatch):
    monkeypatch.setattr(sideways, "_LARGE_BYTES", 0)
    lists, where_read = [], PlanTable.where_read
    monkeypatch.setattr(
        PlanTable, "where_read", lambda *given: lists.append(given[-1]) or where_read(*given)
    )
    query = """SELECT brand, max(sold) AS x FROM (SELECT item, sum(n) AS sold FROM t GROUP BY item)
        JOIN items USING (item) GROUP BY brand"""
    report = debug_tables(query, {"t": [*SOLD, "200,4,9000"], "items": ITEMS}, "x > 5000")
    assert culprits(report) == ["200,4,9000"] and lists
