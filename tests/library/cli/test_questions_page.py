import re
import shlex
import sys
from pathlib import Path

import pytest

from rowsift.cli.main import main

ROOT = Path(__file__).parents[3]
PAGES = "".join((ROOT / p).read_text() for p in ("docs/questions.md", "examples/flights/README.md"))
SESSIONS = re.findall(r"^\$ rowsift (.*?)\n(.*?)^\.\.\.$", PAGES.replace("\\\n", ""), re.M | re.S)
REAL = [f"real {question}" for question in ("field", "pattern", "missing", "check", "skew")]


@pytest.mark.parametrize(
    ("arguments", "shown"), SESSIONS, ids=["field", "pattern", "missing", "diff", *REAL]
)
def test_the_page_shows_what_its_commands_print(spark, monkeypatch, capsys, arguments, shown):
    monkeypatch.chdir(ROOT)
    monkeypatch.setattr(sys, "path", sys.path.copy())
    assert main(shlex.split(arguments)) == (1 if arguments.startswith("lint") else 0)
    assert capsys.readouterr().out.startswith(shown)
