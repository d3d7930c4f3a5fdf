"""The comparison of a run with the reference."""

import shutil

import pandas as pd
import pytest
from project_copy import ROOT

from harness import compare

REFERENCE = ROOT / "results" / "reference"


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
    assert files == set(compare.timings()) & {file.stem for file in REFERENCE.glob("*.csv")}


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
