"""Renewing the reference, one experiment at a time."""

import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from project_copy import RELEASE, snakemake

from harness import environment_file
from harness.files import read_json, write_json
from harness.reference import REFERENCE, RUN, main, renew

OLD = read_json(RELEASE / "results" / "environment.json")


@pytest.fixture
def reference(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(RELEASE / "results", REFERENCE)


def contents():
    return {str(f): f.read_bytes() for f in Path().glob("*/reference/**/*.*")}


def measure_interactive(**columns):
    """What a standard run of that one experiment leaves, at a later commit."""
    trial = RUN / "trials/interactive/local.json"
    moment = {"commit": "later", "finished": "2100-01-01T00:00:00+00:00", "cores": 64}
    write_json(trial, {"environment": {"cpu": OLD["cpu"], **moment}})
    environment_file.write_record("interactive", [trial], RUN / "environments/interactive.json")
    rows = pd.read_csv(REFERENCE / "interactive.csv")
    rows.loc[rows.method == "trace", "total_s"] *= 2
    rows.assign(**columns).to_csv(RUN / "interactive.csv", index=False)
    (RUN / "logs").mkdir()
    (RUN / "logs/run.log").touch()


@pytest.mark.usefixtures("reference")
def test_one_experiment_is_renewed_with_its_own_commit_and_all_that_reads_it():
    measure_interactive()
    before = contents()
    (REFERENCE / "retired.csv").touch()
    renew(["interactive"])
    changed = {name for name, content in contents().items() if before.get(name) != content}
    tables = ("interactive", "interactive_targets", "scorecard")
    assert changed == {
        *(f"results/reference/{name}" for name in ("interactive.csv", "environment.json")),
        *(f"results/reference/tables/{t}.{end}" for t in tables for end in ("csv", "md", "tex")),
        *(f"paper_figures/reference/interactive.{end}" for end in ("pdf", "png")),
    }
    environment = read_json(REFERENCE / "environment.json")
    commits = {name: own["commit"] for name, own in environment["experiments"].items()}
    assert commits.pop("interactive") == "later"
    assert set(commits.values()) == {OLD["commit"]} == {environment["commit"]}
    renewed = environment["trials"].pop("trials/interactive/local")
    assert (renewed["commit"], renewed["cores"], "cpu" in renewed) == ("later", 64, False)
    assert environment["trials"].items() < OLD["trials"].items()


@pytest.mark.usefixtures("reference")
def test_a_missing_or_wrong_run_changes_nothing():
    before = contents()
    with pytest.raises(SystemExit, match=r"no finished standard run.*EXPERIMENT='interactive'"):
        renew(["interactive"])
    measure_interactive(problem="a wrong line")
    with pytest.raises(SystemExit, match="a wrong line"):
        renew(["interactive"])
    with pytest.raises(SystemExit, match="2"):
        main(["unheard_of"])
    assert contents() == before


@pytest.mark.slow  # It starts Snakemake three times.
def test_only_a_current_run_is_copied(project):
    def copy():
        command = [sys.executable, "-m", "harness.reference", "reducers"]
        return subprocess.run(command, cwd=project, capture_output=True, text=True)

    settings = project / "harness/experiments/reducers/settings.yaml"
    settings.write_text("standard: {n: 50, ks: [1, 2], trials: 1}")
    record = f"{RUN}/environments/reducers.json"
    assert snakemake(project, record, "--force-use-threads").returncode == 0
    assert copy().returncode == 0
    assert (project / REFERENCE / "tables/reducers.md").exists()
    assert list(read_json(project / REFERENCE / "environment.json")["experiments"]) == ["reducers"]
    settings.write_text("standard: {n: 60, ks: [1, 2], trials: 1}")
    assert "out of date" in copy().stderr
