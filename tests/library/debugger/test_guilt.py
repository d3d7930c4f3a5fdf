"""Guilt is decided on the full run: a small set can fail for a reason that it never had."""

from operator import add

import pytest

import rowsift
from rowsift.render.files import write_reproduction


def culprits(report):
    assert report.status == "found", report.notes
    return sorted(r.text for cause in report.causes for r in cause.records if r.role == "culprit")


@pytest.mark.parametrize(
    ("query", "tables", "faulty", "guilty"),
    [
        (
            "SELECT car, min_by(fuel, trip) AS first FROM t GROUP BY car",
            {"t": ["trip,car,fuel", "1,x,-2", "2,x,30", "3,x,-800", "4,x,31"]},
            "first < 0",
            ["1,x,-2"],
        ),
        (
            "SELECT count(*) AS unsold FROM t WHERE item NOT IN (SELECT item FROM sold)",
            {"t": ["item,size", "1,s", "2,m", "3,l"], "sold": ["day,item", "1,1", "2,", "3,1"]},
            "unsold = 0",
            ["2,"],
        ),
        (
            "SELECT id, count * price AS cost FROM t JOIN prices USING (item)",
            {
                "t": ["id,item,count", "1,a,2", "2,b,3", "3,c,1", "4,d,2"],
                "prices": ["item,price", "a,5", "b,7000", "c,6", "d,4"],
            },
            "cost > 100",
            ["b,7000"],
        ),
    ],
    ids=["superseded", "null under NOT IN", "join partner"],
)
def test_only_the_guilty_are_blamed(debug_tables, query, tables, faulty, guilty):
    assert culprits(debug_tables(query, tables, faulty)) == guilty


SALES = ["id,shop,day,n", *(f"{n},{n % 3},2024-03-{1 + n % 9:02},{2 + n % 4}" for n in range(36))]


@pytest.mark.parametrize(
    ("query", "tables", "faulty", "guilty"),
    [
        (
            "SELECT shop, sum(n) AS sold FROM t GROUP BY shop",
            {"t": [*SALES, SALES[10]]},
            "shop = 0 AND sold <> 42",
            [SALES[10]] * 2,
        ),
        (
            "SELECT id, datediff(sent, day) AS days FROM t JOIN post USING (id)",
            {
                "t": SALES,
                "post": ["id,sent", "0,1970-01-01", *(f"{n},2024-03-1{n}" for n in range(1, 9))],
            },
            "days < 0",
            ["0,1970-01-01"],
        ),
        (
            "SELECT n * CAST(rate AS double) FROM t LEFT JOIN rates USING (shop)",
            {"t": SALES, "rates": ["shop,rate", "0,1.5", "1,1.2.3", "2,0.5"]},
            None,
            ["1,1.2.3"],
        ),
    ],
    ids=["a row twice", "a far date", "a crash on a partner's field"],
)
def test_of_records_that_each_cure_the_odd_one_is_blamed(
    debug_tables, query, tables, faulty, guilty
):
    assert culprits(debug_tables(query, tables, faulty)) == guilty


@pytest.mark.parametrize(
    ("query", "other", "faulty", "bad"),
    [
        (
            "SELECT town, sum(n) FROM t LEFT JOIN other USING (shop) GROUP BY town",
            ["shop,town", "0,Ely", "1,", "2,Rye"],
            "town IS NULL",
            "other.csv:3",
        ),
        (
            "SELECT shop, sum(n * rate) x FROM t LEFT JOIN other USING (shop) GROUP BY shop",
            ["shop,rate", "0,1.1", "1,", "2,1.2"],
            "x IS NULL",
            "other.csv:3",
        ),
        (
            "SELECT shop, sum(paid) - sum(n) gap FROM t FULL JOIN other USING (id) GROUP BY shop",
            ["id,paid", "0,200", *(f"{n},{2 + n % 4}" for n in range(1, 36))],
            "gap <> 0",
            "other.csv:2",
        ),
    ],
    ids=["a null under an outer join", "a null in a sum", "books that must balance"],
)
def test_a_record_that_needs_mending_is_named_and_nobody_is_blamed(
    debug_tables, query, other, faulty, bad
):
    report = debug_tables(query, {"t": SALES, "other": other}, faulty)
    assert (report.status, report.causes) == ("unexplained", [])
    assert any(note.startswith("Look at") and bad in note for note in report.notes)


def test_a_table_that_the_job_reads_itself_is_an_input(spark, debug_tables, write):
    rates = write("rates.csv", ["currency,rate", "eur,1", "usd,2", "usd,3"])

    def job(t):
        return t.join(spark.read.csv(str(rates), header=True), "currency")

    report = debug_tables(job, {"t": ["id,currency", "1,eur", "2,usd"]}, rowsift.duplicates("id"))
    assert culprits(report) == ["usd,2", "usd,3"]
    assert [(record.input, record.line) for record in report.causes[0].to_drop] == [("rates", 4)]


def test_a_catalogs_table_is_an_input_also_where_an_action_reads_it(spark, debug_tables, write):
    rates = write("rates/a.csv", ["eur,1", "usd,9000", "gbp,2", "chf,1"]).parent
    spark.sql(f"CREATE TABLE own_rates (currency string, rate int) USING csv LOCATION '{rates}'")

    def job(t):
        known = dict(spark.table("own_rates").collect())
        return [row.amount * known[row.currency] for row in t.collect() if row.currency in known]

    try:
        report = debug_tables(job, {"t": ["currency,amount", "eur,5", "usd,6"]}, "out > 100")
    finally:
        spark.sql("DROP TABLE own_rates")
    assert {r.input for r in report.causes[0].records} == {"t", "own_rates"}
    assert "usd,9000" in culprits(report)


def test_a_row_that_crashes_its_partners_is_the_culprit(debug_tables):
    tables = {"t": ["item,n", "a,4", "b,6", "c,8"], "packs": ["item,size", "a,2", "b,0", "c,4"]}
    query = "SELECT n / size FROM t JOIN packs USING (item)"
    assert culprits(debug_tables(query, tables)) == ["b,0"]


def sums(lines):
    return lines.map(lambda line: (line[0], int(line[2:]))).reduceByKey(add)


def test_taking_a_record_out_leaves_the_rest_of_its_block(debug_lines):
    def job(lines):
        return sums(lines).map(lambda pair: ("all", pair[1])).reduceByKey(add)

    # Without their whole block, either would pass for a cure.
    lines = ["a,1", "a,900", "b,2", "a,3", "a,700"]
    report = debug_lines(job, "out[1] > 100", lines=lines, partitions=1)
    assert culprits(report) == ["a,700", "a,900"]


def test_all_that_spoil_an_output_are_blamed(debug_lines):
    lines = ["a,1", "a,900", "b,2", "a,3", "a,700"]
    assert culprits(debug_lines(sums, "out[1] > 100", lines=lines)) == ["a,700", "a,900"]


@pytest.mark.parametrize("bad", [3, 40])
def test_all_faults_in_the_blocks_of_a_large_input_take_few_spark_jobs(debug_lines, bad):
    lines = [f"a,{n % 2 * 2 - 1:08}" for n in range(80_000)]
    lines[500 :: len(lines) // bad + 1] = [f"a,{900 + n}" for n in range(bad)]
    report = debug_lines(sums, "out[1] > 100", lines=lines, partitions=4)
    assert len(culprits(report)) == bad
    assert all(int(text[2:]) >= 900 for text in culprits(report))
    assert report.complete
    assert report.total.spark_jobs <= (2 if bad == 3 else 8)


def test_very_many_in_a_large_input_are_given_by_their_pattern(debug_lines):
    lines = [f"a,{-900 if n % 500 == 7 else 1}" for n in range(210_000)]
    report = debug_lines(sums, "out[1] < 0", lines=lines)
    assert set(culprits(report)) == {"a,-900"}
    assert report.causes[0].pattern.rows == 420
    assert report.total.spark_jobs <= 5


def test_a_removal_that_only_moves_the_failure_to_another_key_is_no_cure(debug_lines):
    def job(lines):
        return [(position, int(line)) for position, line in enumerate(lines.collect())]

    report = debug_lines(job, "out[1] < 0", lines=[5, 9, 3, -1, 7], partitions=1)
    assert culprits(report) == ["-1"]


def test_a_black_box_does_not_blame_a_bad_record_that_is_superseded(debug_lines):
    def job(lines):
        latest = dict(line.split(",") for line in lines.collect())
        return [int(value) for value in latest.values()]

    assert culprits(debug_lines(job, lines=["a,x", "b,1", "a,2", "c,y"], partitions=1)) == ["c,y"]


def test_the_record_at_which_a_fold_crashes_may_be_innocent(debug_lines):
    def job(lines):
        return lines.map(lambda line: ("a", int(line) or None)).reduceByKey(add)

    assert culprits(debug_lines(job, lines=[0, 5, 6, 7, 8, 9], partitions=1)) == ["0"]


def test_guilt_takes_no_spark_job_where_the_aggregates_came_with_the_failure(debug_lines):
    report = debug_lines(sums, "out[1] > 100", lines=["a,1", "a,900", "b,2", "a,3"])
    assert culprits(report) == ["a,900"]
    assert report.total.spark_jobs == report.first.spark_jobs == 1


def test_a_cause_by_removal_is_written_with_records_that_pass_without_it(debug_lines, tmp_path):
    lines = [*(f"a,{n}" for n in range(20, 60)), "a,-1000"]
    report = debug_lines(sums, "out[1] < 1000", lines=lines)
    assert (culprits(report), report.causes[0].by_removal) == (["a,-1000"], True)
    write_reproduction(report, (tmp_path / "job.py", "job"), (), tmp_path / "out")
    numbers = [int(line[2:]) for line in (tmp_path / "out/lines.txt").read_text().split()]
    assert -1000 in numbers and sum(numbers) < 1000 <= sum(numbers) + 1000


HONEST = [f"{n % 2},{40 + n * 37 % 81}" for n in range(100)]
LARGEST = sum(int(line[2:]) for line in HONEST[1::2])


@pytest.mark.parametrize(
    "faulty", ["n > 49", f"total > {LARGEST - 115}", f"total > {LARGEST - 220}"]
)
def test_honest_rows_just_over_a_limit_are_not_blamed(debug_tables, faulty):
    query = "SELECT shop, count(*) AS n, sum(amount) AS total FROM t WHERE shop = 1 GROUP BY shop"
    assert debug_tables(query, {"t": ["shop,amount", *HONEST]}, faulty).status == "unexplained"


def test_honest_lines_just_over_a_limit_are_not_blamed(debug_lines):
    def job(lines):
        return lines.map(lambda line: (line[0], int(line[2:]))).reduceByKey(add)

    limit = sum(int(line[2:]) for line in HONEST[1:40:2]) - 5
    assert debug_lines(job, f"out[1] > {limit}", lines=HONEST[1:40:2]).status == "unexplained"


def test_in_a_list_of_offenders_the_filter_tells_the_culprit(debug_tables):
    query = "SELECT town FROM t JOIN shops USING (shop) GROUP BY town HAVING sum(n) > 500"
    tables = {"t": [*SALES, "36,1,2024-03-02,9000"], "shops": ["shop,town", "0,Ayr", "1,Bath"]}
    assert culprits(debug_tables(query, tables, "true")) == ["36,1,2024-03-02,9000"]


@pytest.mark.parametrize(
    ("again", "limit"), [([SALES[1]] * 9, 50), (SALES[1:20:3], 55)], ids=["retries", "a batch"]
)
def test_rows_that_were_loaded_again_are_the_culprits(debug_tables, again, limit):
    query = "SELECT shop, sum(n) AS sold FROM t GROUP BY shop"
    report = debug_tables(query, {"t": [*SALES, *again]}, f"sold > {limit}")
    assert set(culprits(report)) == set(again)
    assert len(report.causes[0].to_drop) <= len(again)
