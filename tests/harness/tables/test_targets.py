import pytest

from harness.tables.statistics import Statistic
from harness.tables.targets import at_least, at_most

OPEN = "left open by its interval"


@pytest.mark.parametrize(
    ("measured", "verdicts"),
    [
        (Statistic(1.06, 0.67, 1.66), [OPEN, OPEN]),
        (Statistic(0.9, 0.67, 1.2), [OPEN, OPEN]),
        (Statistic(1.3, 1.1, 1.5), ["yes", "no"]),
        (Statistic(0.8, 0.7, 0.9), ["no", "yes"]),
        (Statistic(1.06), ["yes", "no"]),
    ],
)
def test_a_target_within_the_interval_is_left_open(measured, verdicts):
    assert [row("", 1, measured)[3] for row in (at_least, at_most)] == verdicts
