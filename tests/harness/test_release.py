"""The built wheel, installed outside the checkout."""

import os
import shutil
import subprocess
import sys
import sysconfig
import venv
import zipfile
from pathlib import Path

import pytest

from rowsift.cli import study
from rowsift.cli.main import main

ROOT = Path(__file__).parents[2]
PIP = [sys.executable, "-m", "pip", "--quiet", "--disable-pip-version-check"]


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    """Built from a copy, so that the checkout gets no build folder."""
    source, built = tmp_path_factory.mktemp("source"), tmp_path_factory.mktemp("wheel")
    study.copy(ROOT, source)
    shutil.copytree(ROOT / "rowsift", source / "rowsift")
    for name in ("pyproject.toml", "setup.py", "MANIFEST.in", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, source)
    options = ["--no-deps", "--no-build-isolation", "--no-index", "--wheel-dir", built]
    subprocess.run([*PIP, "wheel", *options, source], check=True)
    return next(built.glob("rowsift-*.whl"))


@pytest.fixture(scope="module")
def rowsift_command(wheel, tmp_path_factory):
    """A new environment. It borrows our dependencies, but not our editable install."""
    home = tmp_path_factory.mktemp("environment")
    venv.create(home)
    python = home / "bin" / "python"
    subprocess.run([*PIP, "--python", python, "install", "--no-deps", wheel], check=True)
    packages = next(home.glob("lib/python*/site-packages"))
    (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))

    def run(folder, *arguments):
        environment = {key: value for key, value in os.environ.items() if key != "PYTHONPATH"}
        command = [home / "bin" / "rowsift", *arguments]
        done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr[-4000:]
        return done.stdout

    return run


@pytest.mark.slow  # Building the wheel takes seconds.
def test_the_wheel_adds_one_name_and_leaves_no_file_behind(wheel):
    names = set(zipfile.ZipFile(wheel).namelist())
    assert {name.split("/")[0] for name in names if ".dist-info/" not in name} == {"rowsift"}
    library = [p for p in (ROOT / "rowsift").rglob("*") if p.is_file() and p.suffix != ".pyc"]
    assert {str(path.relative_to(ROOT)) for path in library} <= names
    assert {f"rowsift/_workflow/{file}" for file in study.files(ROOT)} <= names
    assert any(name.endswith("LICENSE") for name in names)


@pytest.mark.spark
def test_the_installed_command_debugs(rowsift_command, tmp_path):
    shutil.copytree(ROOT / "examples" / "weather", tmp_path, dirs_exist_ok=True)
    arguments = ["job.py", "--lines", "lines=snow.txt", "--faulty", "out[1] > 6000"]
    printed = rowsift_command(tmp_path, "debug", *arguments, "--html", "report.html")
    assert "culprit snow.txt:7" in printed
    assert "70in" in (tmp_path / "report.html").read_text()


@pytest.mark.spark
def test_the_installed_command_reproduces_in_an_empty_folder(rowsift_command, tmp_path):
    trial = "results/smoke/trials/debugging/rating_histogram/local.json"
    rowsift_command(tmp_path, "reproduce", "--size", "smoke", "reducers", trial)
    assert (tmp_path / "paper_figures/smoke/reducers.png").exists()
    assert '"status": "error"' not in (tmp_path / trial).read_text()
    assert not (tmp_path / "rowsift").exists()


def test_init_writes_the_workflow_and_replaces_nothing(tmp_path, capsys):
    folder = tmp_path / "study"
    assert main(["init", str(folder)]) == 0
    assert study.files(folder) == study.files(ROOT)
    (folder / "Snakefile").write_text("# edited")
    assert main(["init", str(folder)]) == 2
    assert "in the workflow's way" in capsys.readouterr().err
    assert (folder / "Snakefile").read_text() == "# edited"


def test_reproduce_leaves_another_workflow_alone(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "Snakefile").write_text("# mine")
    assert main(["reproduce"]) == 2
    assert [path.name for path in tmp_path.iterdir()] == ["Snakefile"]
