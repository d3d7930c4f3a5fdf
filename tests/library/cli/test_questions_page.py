import re
import shlex
import sys
from pathlib import Path

import pytest

from rowsift.cli.main import main

ROOT = Path(__file__).parents[3]
PAGE = (ROOT / "docs/questions.md").read_text().replace("\\\n", "")
SESSIONS = re.findall(r"^\$ rowsift (.*?)\n(.*?)^\.\.\.$", PAGE, re.M | re.S)


@pytest.mark.parametrize(("arguments", "shown"), SESSIONS, ids=["field", "pattern", "diff"])
def test_the_page_shows_what_its_commands_print(spark, monkeypatch, capsys, arguments, shown):
    monkeypatch.chdir(ROOT)
    monkeypatch.setattr(sys, "path", sys.path.copy())
    assert main(shlex.split(arguments)) == 0
    assert capsys.readouterr().out.startswith(shown)
