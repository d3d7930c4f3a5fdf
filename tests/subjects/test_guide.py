"""Follow docs/subjects.md to the letter, in a copy of the tree."""

import csv
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
GUIDE = (ROOT / "docs" / "subjects.md").read_text()


def code_after(words):
    return re.search(rf"{re.escape(words)}.*?```\w+\n(.*?)```", GUIDE, re.DOTALL)[1]


@pytest.fixture
def tree(tmp_path):
    for folder in ("configs", "datagen", "harness", "rowsift", "subjects"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    for path in ROOT.glob("[!.]*"):
        if path.is_file():
            shutil.copy(path, tmp_path)
    return tmp_path


def run_python(tree, *arguments):
    done = subprocess.run(
        [sys.executable, *arguments],
        cwd=tree,
        env={name: value for name, value in os.environ.items() if name != "PYTHONPATH"},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )
    assert done.returncode == 0, done.stdout
    return done.stdout


@pytest.mark.spark
def test_a_ninth_subject_is_one_module(tree):
    name = "subjects/oldest_student.py"
    (tree / name).write_text(code_after(f"Save this as `{name}`"))
    command = code_after("run every method on it").splitlines()[-1]
    run_python(tree, "-m", *shlex.split(command))

    with (tree / "results" / "smoke" / "debugging.csv").open() as file:
        rows = list(csv.DictReader(file))
    assert {row["subject"] for row in rows} == {"oldest_student"}
    correct = {row["method"] for row in rows if row["correct"] == "True"}
    assert correct >= {"dd", "titian", "bigsift", "rowsift"}


def test_a_new_format_is_one_module(tree):
    (tree / "datagen" / "formats" / "sensors.py").write_text(code_after("### A new input format"))
    spec = "datagen.Spec('sensors', 'a heat wave', lambda site: '17,99')"
    run_python(tree, "-c", f"import datagen; datagen.generate({spec}, 'out', lines=50, seed=1)")

    lines = [line for part in tree.glob("out/part-*") for line in part.read_text().splitlines()]
    assert len(lines) == 50
    assert [line for line in lines if int(line.split(",")[1]) >= 35] == ["17,99"]


def test_generating_by_hand(tree):
    assert run_python(tree, "-c", code_after("By hand:")).count("part-") == 3
