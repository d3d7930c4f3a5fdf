import pytest

from harness import catalog
from harness.progress import expected_minutes, progress_line, step_minutes

OWNERS = {"a1": "a", "a2": "a", "a3": "a", "new": "unlisted"}


def test_a_resumed_run_expects_only_the_time_of_its_own_trials():
    steps = step_minutes({"run": ["a3"], "plot": ["a.png"], "other": ["new"]}, OWNERS, {"a": 30})
    assert sum(steps.values()) == pytest.approx(10 + 1)
    assert steps["run"] == pytest.approx(10 * steps["other"])


@pytest.mark.parametrize(
    ("pending", "spent", "text"),
    [
        ("xyz", 0, "0 of 3 steps done in 0 min; about 100 min left."),
        ("z", 60, "2 of 3 steps done in 60 min; about 40 min left."),
        ("z", 140, "2 of 3 steps done in 140 min; about 80 min left."),
    ],
)
def test_the_time_left_follows_the_pace_so_far(pending, spent, text):
    assert progress_line({"x": 30, "y": 30, "z": 40}, pending, spent) == f"Progress: {text}"


def test_a_run_that_measures_nothing_promises_no_time():
    steps = step_minutes({"plot": ["a.png"]}, OWNERS, {"a": 30})
    assert progress_line(steps, ["plot"], 0) == "Progress: 0 of 1 steps done in 0 min."


@pytest.mark.parametrize(("size", "most"), [("quick", 10), ("standard", 150)])
def test_the_planned_length_is_within_its_target(size, most):
    minutes = expected_minutes(size)
    assert 0 < sum(minutes.values()) <= most
    assert "debugging" in minutes.keys() & catalog.experiments().keys()
