import pandas as pd
import pytest

from harness.config import ConfigError, load_config
from harness.experiments.tpch.tables import tpch
from harness.tables.runs import Runs


@pytest.mark.parametrize(
    ("debug_s", "actions", "met"), [(8, 26, ["yes", "no"]), (10, 25, ["no", "yes"])]
)
def test_the_table_holds_rowsift_to_both_targets(tmp_path, debug_s, actions, met):
    rows = [
        *[(query, "original", "ok", None, 2, None, None) for query in ("q10", "q3")],
        *[(query, "dd", "timeout", 45, 47, 90, None) for query in ("q10", "q3")],
        ("q3", "rowsift", "ok", 4, 6, 9, 3),
        ("q10", "rowsift", "ok", debug_s, debug_s + 2, actions, 4),
    ]
    columns = ["subject", "method", "status", "debug_s", "total_s", "actions", "found_records"]
    pd.DataFrame(rows, columns=columns).to_csv(tmp_path / "tpch.csv")
    table = tpch(Runs.read(tmp_path / "tpch.csv"))
    assert [row[0] for row in table.rows[:2]] == ["Q3", "Q10"]
    assert table.rows[2][3].value == pytest.approx(debug_s**0.5)
    assert table.rows[-1][3:5] == met
    assert "> 22.5" in table.markdown()


def test_an_unknown_query_gets_one_line():
    with pytest.raises(ConfigError, match=r"tpch\.queries: 'q23' is not one of q1, "):
        load_config({"tpch": {"queries": ["q23"]}})
