"""Verdicts on published claims, and the comparison of a run with the reference."""

import shutil
from pathlib import Path

import pandas as pd
import pytest

from harness import compare
from harness.tables.__main__ import TABLES
from harness.tables.estimates import Estimate
from harness.tables.runs import Runs
from harness.tables.scorecard import verdict

REFERENCE = Path(__file__).parents[2] / "results" / "reference"
SCORED = "debugging interactive approx coverage workflows tuning_round_trip tuning_pushdown"


@pytest.mark.parametrize(
    ("claim", "ours", "expected"),
    [
        ({"about": 20}, Estimate(17), "reproduced"),
        ({"about": 20}, Estimate(15), "not reproduced"),
        ({"about": 20}, Estimate(26), "exceeded"),
        ({"about": 20}, Estimate(15, maybe_higher=True), "left open by a time-out"),
        ({"about": 20}, Estimate(), "not measured"),
        ({"at_most": 1.3}, Estimate(1.31), "not reproduced"),
        ({"at_most": 1.3}, Estimate(1.2), "reproduced"),
        ({"at_most": 1.3}, Estimate(1.2, maybe_higher=True), "left open by a time-out"),
        ({"at_most": 1.3}, Estimate(0.9), "exceeded"),
        ({"at_least": 1000}, Estimate(999), "not reproduced"),
        ({"above": 1}, Estimate(1.02), "not reproduced"),
        ({"above": 1}, Estimate(9), "reproduced"),
    ],
)
def test_a_verdict(claim, ours, expected):
    assert verdict(claim, ours) == expected


@pytest.mark.parametrize(
    ("table", "sources"),
    [
        ("scorecard", SCORED),
        ("sampling", "debugging"),
        ("sampling_targets", "debugging"),
        ("detection", "detection"),
    ],
)
def test_the_stored_results_give_the_stored_table(table, sources):
    results = [Runs.read(REFERENCE / f"{name}.csv") for name in sources.split()]
    assert TABLES[table](*results).markdown() == (REFERENCE / "tables" / f"{table}.md").read_text()


@pytest.fixture
def run(tmp_path):
    """The reference as a machine three times slower would give it."""
    for file in REFERENCE.glob("*.csv"):
        rows = pd.read_csv(file)
        times = [column for column in rows if column.endswith("_s")]
        rows.assign(**{name: 3 * rows[name] for name in times}).to_csv(tmp_path / file.name)
    return tmp_path


def test_a_slower_machine_agrees_with_the_reference(run, capsys):
    assert compare.main([str(run), str(REFERENCE), "--all"]) == 0
    files = {line.split()[1].rstrip(":") for line in capsys.readouterr().out.splitlines()[:-1]}
    assert files == set(compare.TIMINGS)


def test_a_ratio_beyond_both_spreads_is_named(run, capsys):
    rows = pd.read_csv(run / "debugging.csv")
    rows.loc[(rows.subject == "weather_analysis") & (rows.method == "dd"), "debug_s"] *= 3
    rows.to_csv(run / "debugging.csv")
    assert compare.main([str(run), str(REFERENCE)]) == 1
    differing, _ = capsys.readouterr().out.splitlines()
    assert differing.startswith("DIFFERS debugging: weather_analysis local")


def test_a_wide_spread_is_allowed_for():
    steady, noisy = compare.Ratio(1, 0.95, 1.05), compare.Ratio(2, 1.2, 2.4)
    assert steady.agrees_with(noisy, 0.25)
    assert not steady.agrees_with(noisy._replace(low=1.9), 0.25)


def test_another_size_is_not_compared(run, capsys):
    rows = pd.read_csv(run / "debugging.csv")
    shutil.rmtree(run)
    run.mkdir()
    rows.assign(input_records=2000).to_csv(run / "debugging.csv")
    with pytest.raises(SystemExit, match="2"):
        compare.main([str(run), str(REFERENCE)])
    assert "share no experiment of one size" in capsys.readouterr().err
