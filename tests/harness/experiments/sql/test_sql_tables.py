import pandas as pd
import pytest

from harness.experiments.sql import plots, tables
from harness.experiments.sql_scaling import plots as scaling_plots
from harness.experiments.sql_scaling import tables as scaling_tables
from harness.tables.runs import Runs


def runs_of(*answers):
    """Each is (query, scale, status, correct, answer_s, megabytes), for a query of two seconds."""
    columns = ["subject", "scale", "status", "correct", "answer_s", "driver_peak_mb"]
    ours = pd.DataFrame(answers, columns=columns).assign(method="rowsift", capture_s=3)
    plain = ours[["subject", "scale"]].assign(method="original", status="ok", total_s=2)
    rows = pd.concat([ours, plain])
    return Runs(rows.assign(found_records=1, fault_kind="sign", fault_table="item"))


@pytest.mark.parametrize(
    ("status", "correct", "answer_s", "met"),
    [
        ("ok", True, 4, ["yes", "yes", "yes"]),
        ("ok", False, 10, ["no", "no", "yes"]),
        ("ok", True, 18, ["yes", "no", "no"]),
        ("timeout", None, 4, ["no", "unknown", "unknown"]),
    ],
)
def test_each_target_has_its_verdict(status, correct, answer_s, met):
    runs = runs_of(("ds7", 1, "ok", True, 2, 100), ("h10", 1, status, correct, answer_s, 100))
    targets = tables.sql_targets(runs).rows
    assert [row[3] for row in targets] == met
    assert targets[1][2].value == pytest.approx((answer_s / 2) ** 0.5)
    assert [row[:2] for row in tables.sql(runs).rows] == [
        ["h10", "sign in item"],
        ["ds7", "sign in item"],
    ]
    assert plots.sql(runs).axes


def test_the_largest_scale_is_held_to_the_targets():
    runs = runs_of(("h1", 1, "ok", True, 8, 100), ("h1", 10, "ok", True, 2, 160))
    targets = scaling_tables.sql_scaling_targets(runs).rows
    assert [(row[2].value, row[3]) for row in targets[1:]] == [(1, "yes"), (1.6, "no")]
    assert [row[1] for row in scaling_tables.sql_scaling(runs).rows] == ["1", "10"]
    assert scaling_plots.sql_scaling(runs).axes
