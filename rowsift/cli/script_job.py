"""For `--out`: the files by which the generated test runs a script on the minimal input."""

import pprint
from importlib.resources import files
from pathlib import Path
from string import Template

from rowsift.cli.jobfile import JobFile
from rowsift.cli.script import ScriptFile
from rowsift.debugger.scripts.diagnosis import Searched

_CONFTEST = """import pytest


@pytest.fixture(autouse=True)
def where_the_script_was_run(monkeypatch):
    monkeypatch.chdir({!r})
"""


def job_in(folder: Path) -> JobFile:
    return JobFile(folder.resolve() / "job.py", "job")


def write_job(script: ScriptFile, searched: Searched, folder: Path) -> list[Path]:
    values = {
        "script": str(script.path),
        "arguments": script.arguments,
        "imports_from": [str(place) for place in script.imports_from],
        "paths": searched.paths,
        "is_shown": searched.is_shown,
    }
    template = Template((files(__package__) / "script_job.py.txt").read_text("utf-8"))
    literals = {name: pprint.pformat(value, width=96) for name, value in values.items()}
    job, conftest = job_in(folder).path, folder / "conftest.py"
    job.write_text(template.substitute(literals), "utf-8")
    conftest.write_text(_CONFTEST.format(str(Path.cwd())), "utf-8")
    return [folder / job.name, conftest]
