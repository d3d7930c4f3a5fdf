"""No file of ours replaces an input, or lands where a later run would read it."""

import json
from pathlib import Path

import pytest

import rowsift
from rowsift.cli.targets import check_targets
from rowsift.render.files import write_json


@pytest.fixture(autouse=True)
def home(write, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write("data/day=1/a.json", ['{"n": 1}'])
    write("other/b.json", ['{"n": 2}'])
    Path("alias").symlink_to("data")
    Path("data/linked").symlink_to("../other")


@pytest.mark.parametrize(
    ("given", "target"),
    [
        ("*.json", "report.json"),
        ("re[a-q]ort.js?n", "report.json"),
        ("{data,reports}/*", "data/report.json"),
        ("d*", "data/day=1/report.json"),
        ("data/*/*.json", "alias/day=1/report.json"),
        ("alias", "data/report.json"),
        ("data", "other/report.json"),
        ("other/../data/", "data/report.json"),
        ("file://{home}/data", "data/report.json"),
        ("file:{home}/*.json", "report.json"),
        ("other/b.json,data", "data/report.json"),
    ],
)
def test_a_report_among_the_inputs_is_refused(given, target, tmp_path):
    with pytest.raises(rowsift.UsageError, match="would change the input"):
        check_targets([rowsift.lines(given.replace("{home}", str(tmp_path)))], Path(target))


@pytest.mark.parametrize("given", ["*.csv", "data/*/*.json", "[^r]*", "s3a://bucket/*", "data"])
def test_a_report_beside_the_inputs_is_written(given):
    assert check_targets([rowsift.table(given)], Path("report.json")) is None


@pytest.mark.parametrize(
    ("given", "targets"),
    [("*/t.csv", {"out": Path("minimal")}), ("*.py", {"quarantine": Path("bad.jsonl")})],
)
def test_the_files_within_and_beside_a_target_count_too(given, targets):
    with pytest.raises(rowsift.UsageError, match="would change the input"):
        check_targets([rowsift.table(given)], None, **targets)


def test_only_a_report_is_replaced(write):
    record = {"format": 1, "status": "paid"}
    [report] = write_json(record, Path("report.json"))
    check_targets([], report)
    for text in (json.dumps(record), report.read_text() * 2):
        with pytest.raises(rowsift.UsageError, match="not a report"):
            check_targets([], write("events.json", text))
