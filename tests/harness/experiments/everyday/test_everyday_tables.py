"""The everyday suite's tables, from made-up results."""

import pandas as pd
import pytest

from harness import catalog
from harness.aggregate import COLUMNS
from harness.experiments.everyday import plots, tables
from harness.tables.runs import Runs
from harness.tables.table import DASH


def run(method, answer_s=None, **columns):
    row = {"subject": "taxi_zones", "suite": "everyday", "cluster": "local", "repeat": 1}
    row |= {"method": method, "status": "ok", "capture_s": 2, "total_s": 2, "answer_s": answer_s}
    return row | {"input_records": 100, "timeout_s": 60, "input": "scale 1"} | columns


@pytest.fixture
def runs(tmp_path):
    def read(*others):
        ours = run("rowsift", 3, correct=True, precision=1, recall=1, black_box=False)
        rows = pd.DataFrame([run("original"), ours, *others], columns=COLUMNS)
        rows.to_csv(tmp_path / "results.csv", index=False)
        return Runs.read(tmp_path / "results.csv")

    return read


def test_a_row_has_the_times_and_the_scores(runs):
    results = runs(run("dd", 8, correct=False, precision=0.5, recall=0.001, black_box=True))
    dd, ours = tables.everyday(results).rows
    assert [cell.value for cell in ours[2:7]] == pytest.approx([100, 2, 3, 1.5, 2.5])
    assert dd[:2] + dd[7:] == ["Taxi Zones", "dd", "0.50", "< 0.01", "0 of 1", DASH]
    assert ours[-2:] == ["1 of 1", "0 of 1"]
    assert len(plots.everyday(results).axes) == 3


@pytest.mark.parametrize(
    ("baselines", "met"),
    [
        ([run("dd", 6, correct=True), run("bigsift", 1, correct=False)], "yes"),
        ([run("dd", 6, status="timeout")], "yes"),
        ([run("dd", 1, correct=False)], "yes"),
        ([], "unknown"),
        ([run("dd", 2, status="timeout")], "unknown"),
        ([run("dd", 1, status="timeout"), run("bigsift", 2, correct=True)], "no"),
    ],
)
def test_only_a_baseline_that_is_or_may_be_right_must_be_beaten(runs, baselines, met):
    verdicts = [row[3] for row in tables.everyday_targets(runs(*baselines)).rows]
    assert verdicts == ["yes", "yes", "no", met]


def test_a_quick_miss_does_not_lower_the_mean(runs):
    missed = runs(run("original", repeat=2), run("rowsift", 0.1, repeat=2, correct=False))
    assert [row[3] for row in tables.everyday_targets(missed).rows[:2]] == ["no", "unknown"]


def test_each_input_of_a_subject_has_its_own_rows(runs):
    larger = {"input": "scale 2", "input_records": 200}
    results = runs(run("original", total_s=4, **larger), run("rowsift", 20, **larger))
    first, second = tables.everyday(results).rows
    assert (first[0], second[0]) == ("Taxi Zones, scale 1", "Taxi Zones, scale 2")
    assert [cell.value for cell in first[2:6]] == pytest.approx([100, 2, 3, 1.5])
    assert [cell.value for cell in second[2:6]] == pytest.approx([200, 4, 20, 5])


def test_the_papers_tables_leave_these_rows_out(runs):
    for name, output in catalog.outputs("tables").items():
        if output.results == ["debugging"]:
            assert "Taxi" not in output.builder()(runs()).csv(), name


def test_an_input_is_labelled_by_just_what_differs(runs):
    labels = ["scale 1, cause_size 2", "scale 1, cause_size 4", "scale 1"]
    results = runs(*(run("rowsift", 3, subject="mine", input=label) for label in labels))
    assert set(tables.by_subject(results)) == {
        "Mine, cause_size 2",
        "Mine, cause_size 4",
        "Mine, default cause_size",
        "Taxi Zones",
    }


def test_a_subject_with_several_inputs_counts_once(runs):
    rows = [
        run(method, answer_s, subject="mine", input=label, correct=True)
        for label, answer_s in [("scale 1", 6), ("scale 2", 24)]
        for method in ("original", "rowsift")
    ]
    right, mean, *_ = tables.everyday_targets(runs(*rows)).rows
    assert right[2] == "2 of 2"
    assert mean[2].value == pytest.approx((1.5 * 6) ** 0.5)


def test_a_time_out_is_no_wrong_answer_and_each_limit_is_stated(runs):
    slow = {"status": "timeout", "timeout_s": 15}
    results = runs(
        run("dd", 13, **slow),
        run("probdd", 4, correct=True, timeout_s=15),
        run("probdd", 13, repeat=2, **slow),
    )
    table = tables.everyday(results)
    assert [row[-2] for row in table.rows] == ["timed out", "1 of 1; 1 timed out", "1 of 1"]
    assert "15 s for dd, probdd; 60 s for rowsift" in table.caption


def test_the_legend_explains_a_hollow_mark(runs):
    (legend,) = plots.everyday(runs(run("dd", 8, correct=False))).legends
    assert any("hollow" in text.get_text() for text in legend.get_texts())


@pytest.mark.parametrize("seed", [None, 5])
def test_only_generated_data_is_said_to_have_seeds(runs, seed):
    caption = tables.everyday(runs(run("rowsift", 3, repeat=2, data_seed=seed))).caption
    assert ("seed" in caption) == bool(seed)
