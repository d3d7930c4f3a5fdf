"""Verdicts on published claims."""

from pathlib import Path

import pytest

from harness import catalog
from harness.experiments.scorecard.tables import verdict
from harness.tables.runs import Runs
from harness.tables.statistics import Statistic

REFERENCE = Path(__file__).parents[4] / "results" / "reference"
SCORED = "debugging interactive approx coverage workflows tuning_round_trip tuning_pushdown"


@pytest.mark.parametrize(
    ("claim", "ours", "expected"),
    [
        ({"about": 20}, Statistic(17), "reproduced"),
        ({"about": 20}, Statistic(15), "not reproduced"),
        ({"about": 20}, Statistic(26), "exceeded"),
        ({"about": 20}, Statistic(15, maybe_higher=True), "left open by a time-out"),
        ({"about": 20}, Statistic(), "not measured"),
        ({"at_most": 1.3}, Statistic(1.31), "not reproduced"),
        ({"at_most": 1.3}, Statistic(1.2), "reproduced"),
        ({"at_most": 1.3}, Statistic(1.2, maybe_higher=True), "left open by a time-out"),
        ({"at_most": 1.3}, Statistic(0.9), "exceeded"),
        ({"at_least": 1000}, Statistic(999), "not reproduced"),
        ({"above": 1}, Statistic(1.02), "not reproduced"),
        ({"above": 1}, Statistic(9), "reproduced"),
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
    build = catalog.outputs("tables")[table].builder()
    assert build(*results).markdown() == (REFERENCE / "tables" / f"{table}.md").read_text()
