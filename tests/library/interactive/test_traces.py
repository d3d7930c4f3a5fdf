"""Traces of single records, from Python and from the command, and the manual's examples."""

import json
import re
import shlex
import sys
from operator import add
from pathlib import Path

import pytest

from rowsift.cli.main import main
from rowsift.interactive import tracing

ROOT = Path(__file__).parents[3]
MANUAL = (ROOT / "docs" / "interactive.md").read_text()
WEATHER = "examples/weather/job.py --lines lines=examples/weather/snow.txt"
TEXT = ["a b", "b c", "c d", "b e", "f"]


def histogram(lines):
    """How many words there are of each frequency."""
    counts = lines.flatMap(lambda line: [(word, 1) for word in line.split()]).reduceByKey(add)
    return counts.sortByKey().map(lambda count: (count[1], 1)).reduceByKey(add)


def counts(trace):
    return [(step.operator.number, step.count) for step in trace.steps]


@pytest.mark.parametrize(("lineage", "most_keys"), [(True, 1000), (False, 1000), (False, 0)])
def test_both_ways_through_two_shuffles_and_a_sort(interact, monkeypatch, lineage, most_keys):
    monkeypatch.setattr(tracing, "MOST_KEYS", most_keys)
    session = interact(histogram, TEXT)
    if lineage:
        session.run(lineage=True)
    back = session.backward(key=1)
    assert counts(back) == [(6, 1), (5, 4), (4, 4), (3, 4), (2, 4), (1, 4)]
    assert sorted(back.steps[-2].records) == [(word, 1) for word in "adef"]
    assert sorted(place.line for place in back.places) == [1, 3, 4, 5]
    on = session.forward("lines.txt", 2)
    assert counts(on) == [(1, 1), (2, 2), (3, 2), (4, 2), (5, 2), (6, 2)]
    assert sorted(on.steps[-1].records) == [(2, 1), (3, 1)]


def test_lineage_replays_only_the_lines_of_the_key_itself(spark, interact):
    calls = spark.sparkContext.accumulator(0)

    def keyed(line):
        calls.add(1)
        return int(line), 1

    # Python gives -1 and -2 the same hash.
    session = interact(lambda lines: lines.map(keyed).reduceByKey(add), ["-1", "-2", *"7" * 90_000])
    session.run(lineage=True)
    calls.value = 0
    assert [place.text for place in session.backward(key=-2).places] == ["-2"]
    assert calls.value < 5
    large = session.backward(key=7, limit=2).steps[-1]
    assert (large.count, len(large.records), len(large.places)) == (90_000, 2, 2)
    assert "and 89,998 more" in repr(large)
    assert [place.text for place in session.forward("lines", 2).places] == ["-2"]
    assert session.forward("lines", 90_002).steps[-1].records == [(7, 90_000)]


def test_a_shared_step_counts_once_and_a_later_change_does_not_show(interact):
    def emptied(fields):
        return fields.pop(), fields.pop()

    def job(lines):
        fields = lines.map(str.split)
        return fields.map(tuple).union(fields.map(emptied)).filter(lambda pair: "a" in pair)

    session = interact(job, TEXT[:2])
    back = session.backward(bool)
    assert counts(back) == [(5, 2), (4, 1), (3, 1), (2, 1), (1, 1)]
    assert back.steps[-2].records == [["a", "b"]]
    assert counts(session.forward("lines", 2))[-1] == (5, 0)
    assert session.backward("False").steps == []


@pytest.fixture
def trace(spark, monkeypatch, capsys):
    monkeypatch.chdir(ROOT)
    monkeypatch.setattr(sys, "path", sys.path.copy())

    def trace(arguments):
        return main(["trace", *shlex.split(arguments)]), *capsys.readouterr()

    return trace


def test_the_manuals_commands_print_what_it_shows(trace):
    cases = re.findall(r"^\$ rowsift trace (.*?[^\\])\n(.*?)^(?=```|\$)", MANUAL, re.M | re.S)
    assert len(cases) == 2
    for arguments, shown in cases:
        status, out, _ = trace(arguments.replace("\\\n", ""))
        assert (status, out) == (0, shown)


@pytest.mark.filterwarnings("ignore:.*crashed")
def test_the_manuals_python(spark, monkeypatch):
    monkeypatch.chdir(ROOT)
    names = {}
    for block in re.findall(r"```python\n(.*?)```", MANUAL, re.S):
        exec(block, names)
    assert names["watchpoint"].records == [("cy", -900)]
    assert names["totals"] == [("PT", 1000), ("SE", 132), ("IE", 60)]
    assert {place.text for place in names["trace"].places} == {"bo,120", "bo,12.50", "bo,SE"}


def test_the_commands_json_and_exit_statuses(trace, tmp_path):
    file = tmp_path / "trace.json"
    assert trace(f"{WEATHER} --key \"('ID', '03/01')\" --json {file}")[0] == 0
    step = json.loads(file.read_text())["steps"][-1]
    assert [(place["line"], place["text"]) for place in step["places"]] == [
        (7, "83836,03/01/2014,70in")
    ]
    assert trace(f"{WEATHER} --key nothing --json {file}")[:2] == (1, "No record matches.\n")
    assert "4 mapValues(spread)" in trace(f"{WEATHER} --operators")[1]
    for mistake in ("", "--line snow.txt", "--output 'out >'", "--line snow.txt:1 --at 2"):
        status, _, err = trace(f"{WEATHER} {mistake}")
        assert (status, err.count("\n")) == (2, 1)

    crashing = "examples/empty_field/job.py --lines requests=examples/empty_field/requests.txt"
    status, _, err = trace(f"{crashing} --key /home")
    assert status == 3
    assert "requests.txt:6  '/logo.png,304,'" in err
    status, out, err = trace(f"{crashing} --key /home --skip-crashes")
    assert (status, err.splitlines()[0]) == (0, "1 record crashed: 1 skipped, 0 repaired")
    assert "('/home', 15374)" in out
