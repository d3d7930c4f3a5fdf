import pandas as pd
import pytest

from harness.experiments.stress import plots, tables
from harness.experiments.stress.data import write_sales
from harness.experiments.stress.trial import Case, measure, verdict
from harness.tables.runs import Runs


@pytest.mark.parametrize("has_header", [True, False])
def test_the_planted_lines_are_the_bad_ones(tmp_path, has_header):
    planted = write_sales(tmp_path / "sales.csv", 50, 5, 4, "n/a", has_header, seed=1)
    lines = [line.split(",") for line in (tmp_path / "sales.csv").read_text().splitlines()]
    assert {number for number, line in enumerate(lines, 1) if line[2] == "n/a"} == planted
    assert (len(planted), len(lines), set(map(len, lines))) == (4, 50 + has_header, {5})


@pytest.mark.parametrize(
    ("culprits", "was_cut_short", "correct", "problem"),
    [
        ({2, 3}, False, True, None),
        ({2}, False, False, "it misses a planted record"),
        ({2}, True, False, None),
        ({2, 3, 4}, True, False, "it blames a record that was not planted"),
    ],
)
def test_only_the_planted_rows_are_right(culprits, was_cut_short, correct, problem):
    row = verdict(culprits, {2, 3}, was_cut_short)
    assert (row["correct"], row["problem"]) == (correct, problem)


def test_a_large_plan_is_timed_beside_its_job(spark, tmp_path):
    row = measure(spark, Case("chain", 20, size=2), tmp_path / "sales.csv", 1, 60)
    assert row["correct"] and row["job_s"] > 0


def test_each_case_has_its_own_target_and_must_be_right():
    columns = ["job", "planted_records", "size", "job_s", "spark_jobs", "correct"]
    cases = [
        ("cast", 1, None, None, 7, True),
        ("cast", 200, None, None, 7, True),
        ("total", 200, None, None, 7, False),
        ("wide", 1, 2000, 2, 50, True),
    ]
    rows = pd.DataFrame(cases, columns=columns)
    runs = Runs(rows.assign(input_records=2000, status="ok", total_s=5, found_records=1))
    assert [row[-1] for row in tables.stress(runs).rows] == ["no", "yes", "no", "yes"]
    assert plots.stress(runs).axes
