import pandas as pd

from harness.tables.measures import medians_caption
from harness.tables.runs import Runs
from harness.tables.statistics import Statistic
from harness.tables.table import count, show


def test_only_several_repeats_are_called_medians():
    one, two = (Runs(pd.DataFrame({"repeat": own})) for own in ([1, 1], [1, 2]))
    assert "medians" not in medians_caption(one)
    assert "medians" in medians_caption(two)


def test_a_large_count_is_whole():
    assert [show(Statistic(n), count("")) for n in (41_506.5, 6.5, 7)] == ["41,506", "6.5", "7"]
