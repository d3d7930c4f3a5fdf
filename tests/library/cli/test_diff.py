"""Which of the changes to an input moved an output."""

import json
import random
import shlex
import sys

import pytest

import rowsift
from rowsift.cli.main import main

TOTALS = "--sql 'SELECT region, sum(amount) AS total FROM pay GROUP BY region' --table pay=new.csv"
JOB = """
def job(pay):
    sales = pay.map(lambda line: line.split(",")).filter(lambda sale: sale[0] != "id")
    return sales.map(lambda sale: (sale[1], float(sale[3]))).reduceByKey(lambda a, b: a + b)
"""


def payments(count, first=0):
    draw = random.Random(first)
    apps = ["web", "ios", "till", "post"]
    return [
        [n, draw.choice("ns"), draw.choice(apps), draw.randrange(500, 5_000) / 100, "monday"]
        for n in range(first, first + count)
    ]


@pytest.fixture
def diff(spark, write, tmp_path, monkeypatch, capsys):
    """Yesterday's rows against today's, which also differ in many ways that matter little."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", sys.path.copy())

    def diff(change, job=TOTALS, loaded="tuesday"):
        old, new = payments(600), [[*row[:4], loaded] for row in payments(600)]
        for row in new[::7]:
            row[3] = round(row[3] + 0.05, 2)
        new = change(new[3:] + payments(4, 600))
        for name, rows in (("old.csv", old), ("new.csv", new)):
            write(name, ["id,region,app,amount,loaded", *(",".join(map(str, row)) for row in rows)])
        status = main(["diff", *shlex.split(job), "--before", "pay=old.csv", "--json", "r.json"])
        report, out = json.loads((tmp_path / "r.json").read_text()), capsys.readouterr().out
        assert status == 0, out
        return report["causes"][0], report["probes"], out

    return diff


def with_typo(rows):
    rows[97][3] = 99_000.0
    return rows


def test_one_update_among_many(diff):
    cause, runs, out = diff(with_typo)
    assert [(r["line"], r["fields"]) for r in cause["records"]] == [(99, ["amount"])]
    assert cause["movement"]["share"] == pytest.approx(1, abs=0.01)
    assert runs == 1
    assert out.startswith("amount = 99000.0 in new.csv:99 made 100% of the change in region=")


@pytest.mark.parametrize(
    ("change", "how"),
    [
        (
            lambda rows: [[*r[:3], r[3] * (1.5 if r[2] == "ios" else 1), r[4]] for r in rows],
            "updated",
        ),
        (lambda rows: [row for row in rows if row[2] != "ios"], "removed"),
        (
            lambda rows: (
                rows
                + [[*r[:3], r[3] * (100 if r[2] == "ios" else 1), "x"] for r in payments(160, 700)]
            ),
            "added",
        ),
    ],
)
def test_changes_of_one_kind(diff, change, how):
    cause, runs, _ = diff(change)
    assert "app = 'ios'" in cause["pattern"]["where"]
    assert cause["movement"][how] >= 0.95 * cause["size"]
    assert cause["movement"]["share"] == pytest.approx(1, abs=0.1)
    assert runs == 4


def test_rows_that_the_query_filters_out_are_not_listed(diff):
    job = TOTALS.replace("GROUP BY", "WHERE id % 3 > 0 GROUP BY")
    cause, *_ = diff(
        lambda rows: [[*r[:3], r[3] * (3 if r[2] == "ios" else 1), r[4]] for r in rows], job
    )
    ids = [int(record["text"].split(",")[0]) for record in cause["records"]]
    assert len(ids) == 20 and all(n % 3 for n in ids)


def test_lines(diff, write):
    write("job.py", JOB)
    cause, *_ = diff(with_typo, "job.py --lines pay=new.csv", loaded="monday")
    assert [record["line"] for record in cause["records"]] == [99]


def test_the_lines_of_the_moved_output_are_listed_first(diff, write):
    write("job.py", JOB)
    cause, *_ = diff(
        lambda rows: [[*r[:3], r[3] * (3 if r[2] == "ios" else 1), r[4]] for r in rows],
        "job.py --lines pay=new.csv",
        loaded="monday",
    )
    regions = {record["text"].split(",")[1] for record in cause["records"]}
    assert regions == {cause["failure"]["summary"][1]}


def test_no_change_and_bad_usage(spark, write, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    write("new.csv", ["region,amount", "n,1"])
    assert main(["diff", *shlex.split(TOTALS), "--before", "pay=new.csv"]) == 1
    assert capsys.readouterr().out.startswith("No output has changed.")
    for before in ("pay=absent.csv", "other=new.csv"):
        assert main(["diff", *shlex.split(TOTALS), "--before", before]) == 2


@pytest.mark.parametrize(
    ("kept", "moved"), [([*range(300), *range(100, 160)], (60, 0)), ([], (0, 300))]
)
def test_copies_and_an_emptied_input_need_no_predicate(spark, write, kept, moved):
    header, *rows = ["id,amount", *(f"{row[0]},{row[3]}" for row in payments(300))]
    before, after = (
        {"pay": rowsift.table(write(name, [header, *own]))}
        for name, own in [("old.csv", rows), ("new.csv", [rows[n] for n in kept])]
    )
    [cause] = rowsift.diff("SELECT sum(amount) AS x FROM pay", after, before, spark=spark).causes
    assert (cause.movement.added, cause.movement.removed) == moved
    assert cause.movement.share == pytest.approx(1)


@pytest.mark.parametrize("is_new", [False, True], ids=["an old file", "a new one"])
def test_of_a_file_loaded_twice_the_copy_is_named(spark, write, is_new):
    def day(folder, name, first):
        rows = (",".join(map(str, row[:4])) for row in payments(200, first))
        return write(f"{folder}/{name}.csv", ["id,region,app,amount", *rows]).parent

    for n in range(3):
        before, after = day("old", f"day{n}", 200 * n), day("new", f"day{n}", 200 * n)
    for name in ["day3", "day3-b"] if is_new else ["a"]:
        day("new", name, 600 if is_new else 200)
    query = "SELECT region, count(*) AS n FROM pay GROUP BY region"
    report = rowsift.diff(
        query, {"pay": rowsift.table(after)}, {"pay": rowsift.table(before)}, spark=spark
    )
    assert (
        report.causes[0].pattern.where
        == f"_metadata.file_name = '{'day3-b' if is_new else 'a'}.csv'"
    )
    assert is_new or report.total.probes == 2
    with pytest.raises(rowsift.UsageError, match="before must name"):
        rowsift.diff(query, {"pay": rowsift.table(after)}, {"other": rowsift.table(before)})


@pytest.mark.parametrize(("option", "label"), [("", "total"), ("--key-by k", "k=1, total")])
def test_a_grouping_by_a_constant_has_one_output(diff, option, label):
    query = "SELECT 1 AS k, sum(amount) AS total FROM pay GROUP BY k"
    cause, _, out = diff(with_typo, f"--sql '{query}' --table pay=new.csv {option}")
    assert [record["line"] for record in cause["records"]] == [99]
    assert f"Changed output: {label} from" in out
