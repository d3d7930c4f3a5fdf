import re
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[3] / "examples"
SECTION = re.compile(r"^## (\w+)$.*?^rowsift debug (.*?)^```.*?^Culprits: (.*?)$", re.M | re.S)
CASES = {name: case for name, *case in SECTION.findall((EXAMPLES / "README.md").read_text())}
SHOWN = {
    "weather": "(('ID', '2014'), 21251.0)",
    "null_in_udf": 'at job.py:8: return email.split("@")[1]',
    "empty_field": "at job.py:8: return page, int(size)",
    "repeated_header": "product='product', revenue=null",
    "ansi_cast": "CAST_INVALID_INPUT",
    "duplicate_key": "region='south', total=1300",
    "zero_divisor": "DIVIDE_BY_ZERO",
}


def test_every_folder_has_its_command():
    assert set(CASES) == set(SHOWN)
    elsewhere = re.findall(r"^\| `(\w+)/` \|", (EXAMPLES / "README.md").read_text(), re.M)
    assert {*CASES, *elsewhere} == {path.name for path in EXAMPLES.iterdir() if path.is_dir()}


@pytest.mark.parametrize("name", CASES)
def test_the_command_in_the_readme_finds_its_culprits(command, monkeypatch, name):
    arguments, culprits = CASES[name]
    monkeypatch.chdir(EXAMPLES.parent)
    run = command(arguments.replace("\\\n", ""))
    assert run.status == 0, run.err
    assert run.culprits == re.findall("`(.*?)`", culprits)
    assert all(f"culprit examples/{name}/{place}  " in run.out for place in run.culprits)
    assert SHOWN[name] in run.out
    assert "On the way" in run.out
    assert "py4j" not in run.out.lower()
