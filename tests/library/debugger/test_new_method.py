"""Add a method as docs/methods.md says."""

import re
import shutil
import subprocess
import sys
from operator import add
from pathlib import Path

import pytest

import rowsift
from rowsift.cli.main import main
from rowsift.debugger import methods

ROOT = Path(__file__).parents[3]
GUIDE = (ROOT / "docs" / "methods.md").read_text().partition("## Adding a method")[2]
FILE = re.search(r"`(rowsift/debugger/methods/\w+\.py)`", GUIDE)[1]
CODE = re.search(r"```python\n(.*?)```", GUIDE, re.DOTALL)[1]


def test_the_file_is_all_that_it_takes(tmp_path):
    shutil.copytree(ROOT / "rowsift", tmp_path / "rowsift")
    (tmp_path / FILE).write_text(CODE)
    (tmp_path / FILE).with_stem("unfinished").write_text("def solve(:")
    script = (
        "import rowsift; from rowsift.cli.main import main;"
        "from rowsift.debugger.methods import METHODS;"
        "assert 'plain-bisect' in METHODS and 'plain-bisect' not in rowsift.SAMPLING;"
        "assert rowsift.SWITCHES['plain-bisect'] == ('memo',);"
        "main(['debug', '--help'])"
    )
    run = subprocess.run(
        [sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True
    )
    assert run.returncode == 0, run.stderr
    assert "plain-bisect" in run.stdout
    assert "titian" not in run.stdout


@pytest.fixture
def added(write, monkeypatch):
    file = write(f"methods/{Path(FILE).name}", CODE)
    monkeypatch.setattr(methods, "__path__", [*methods.__path__, str(file.parent)])


@pytest.mark.parametrize("without", [[], ["memo"]])
def test_it_debugs_an_rdd_job(added, debug_lines, blamed, without):
    report = debug_lines(
        lambda lines: lines.map(lambda line: ("sum", int(line))).reduceByKey(add),
        "out[1] > 100",
        lines=["1", "2", "900", "3"],
        method="plain-bisect",
        without=without,
    )
    assert blamed(report) == {"900": None}


def test_it_debugs_a_query(added, debug_tables, blamed):
    tables = {"sales": ["amount", "1", "900", "3"]}
    query = "SELECT sum(amount) AS total FROM sales"
    assert blamed(debug_tables(query, tables, "total > 100", method="plain-bisect")) == {
        "900": None
    }


def test_it_searches_the_lineage_as_the_guide_says(write, monkeypatch, debug_lines, blamed):
    run, sets = re.search(r"begin with `(.*?)`.*?`(.*?)`", GUIDE, re.DOTALL).groups()
    code = CODE.replace("problem.run()", run).replace(
        "problem.everything", f"next(s for s in {sets} if shows([s])[0])"
    )
    imports = "import itertools\nfrom rowsift.core.backend import Granularity\n"
    folder = write("methods/traced.py", imports + code).parent
    monkeypatch.setattr(methods, "__path__", [*methods.__path__, str(folder)])
    report = debug_lines(
        lambda lines: lines.map(lambda line: (len(line), int(line))).reduceByKey(add),
        "out[1] > 100",
        lines=["1", "2", "900", "3"],
        method="traced",
    )
    assert blamed(report) == {"900": None}
    assert report.traced_records == 1


@pytest.mark.parametrize(
    ("name", "text", "problem"),
    [
        ("empty", '"""To do."""', "does not define the function solve"),
        ("unparsed", "def solve(:", "cannot be imported: SyntaxError"),
        ("exits", "raise SystemExit", "cannot be imported: SystemExit"),
        ("untupled", "solve = print; SWITCHES = ('memo')", "must define SWITCHES as a tuple"),
    ],
)
def test_an_unfinished_one_is_named_when_asked_for(write, monkeypatch, capsys, name, text, problem):
    before = methods.discover()
    folder = write(f"methods/{name}.py", text).parent
    monkeypatch.setattr(methods, "__path__", [*methods.__path__, str(folder)])
    assert methods.discover() == before
    message = f"rowsift/debugger/methods/{name}.py {problem}"
    with pytest.raises(rowsift.UsageError, match=message):
        rowsift.debug(print, method=name)
    assert main(["debug", "job.py", "--method", name]) == 2
    assert message in capsys.readouterr().err
