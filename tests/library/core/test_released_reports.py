"""Today's JSON report has every field of version 0.1.0's, with the same meaning.

The files in `released/` were written by commit 94af6eb, and their paths then made relative.
"""

import json
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[3]

COMMANDS = {
    "weather": "--lines lines=examples/weather/snow.txt --faulty 'out[1] > 6000'",
    "null_in_udf": "--table users=examples/null_in_udf/users.jsonl",
}
COSTS = {"capture", "debug", "probes", "spark_jobs"}


def assert_covers(new, old, field):
    if isinstance(old, dict):
        assert old.keys() <= new.keys(), field
        for name in old:
            assert_covers(new[name], old[name], name)
    elif isinstance(old, list):
        for new_item, old_item in zip(new, old, strict=True):
            assert_covers(new_item, old_item, field)
    elif field in COSTS:
        assert type(new) is type(old) and new > 0, field
    elif field == "file":
        assert Path(new) == ROOT / old
    else:
        assert new == old, field


@pytest.mark.parametrize("example", COMMANDS)
def test_a_report_has_all_that_the_released_one_had(command, monkeypatch, example):
    monkeypatch.chdir(ROOT)
    released = json.loads((Path(__file__).parent / "released" / f"{example}.json").read_text())
    report = command(f"examples/{example}/job.py {COMMANDS[example]}").report
    assert_covers(report, released, "report")
    assert report["spark_jobs"] <= released["spark_jobs"]
