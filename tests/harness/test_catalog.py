"""An experiment is one folder."""

import re
import shlex
import shutil
import subprocess
import sys

import pandas as pd
import pytest
from project_copy import ROOT, planned

from harness import catalog, compare
from harness.config import load_config

GUIDE = (ROOT / "docs" / "reproducing.md").read_text().partition("## Adding an experiment")[2]


@pytest.mark.spark
def test_following_the_guide_adds_an_experiment(project):
    folder = project / re.search(r"`(harness/experiments/\w+)/`", GUIDE)[1]
    folder.mkdir()
    files = re.findall(r"^`(\w+\.\w+)`(?:.+\n)+\n```\w+\n((?s:.*?))^```", GUIDE, re.MULTILINE)
    assert len(files) == 7
    for name, text in files:
        (folder / name).write_text(text)
    command = shlex.split(re.search(r"^snakemake .*", GUIDE, re.MULTILINE)[0])
    run = subprocess.run([sys.executable, "-m", *command], cwd=project, capture_output=True)
    assert run.returncode == 0, run.stderr.decode()

    results = project / "results" / "smoke"
    assert list(pd.read_csv(results / "splits.csv")["status"]) == ["ok", "ok"]
    assert "Partitions" in (results / "tables" / "splits.md").read_text()
    assert (project / "paper_figures" / "smoke" / "splits.png").exists()
    assert "trials/splits/local" in (results / "environments" / "splits.json").read_text()
    comparing = [sys.executable, "-m", "harness.compare", results, results]
    assert b"1 of 1 ratios agree" in subprocess.check_output(comparing, cwd=project)
    # It is part of the whole study, also at a size that its settings do not name.
    assert "run_splits" in dict(planned(project, "--config", "size=paper"))


def test_every_table_and_figure_is_a_function_of_its_own_folder():
    for output in [*catalog.outputs("tables").values(), *catalog.outputs("figures").values()]:
        assert output.builder().__module__.split(".")[2] == output.experiment
    assert set(compare.timings()) <= set(catalog.result_owners())


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("tables: {mine: [absent]}", "mine needs a list of result files among first"),
        ("results: {first: }", "first is also one of the results of a"),
        ("plots: {}", "it takes the mappings"),
        ("tables: [mine]", "it takes the mappings"),
        ("tables: {", "expected"),
    ],
)
def test_a_mistake_in_a_folder_gets_one_line(tmp_path, monkeypatch, text, problem):
    for name, outputs in {"a": "results: {first: }", "b": text}.items():
        (tmp_path / name).mkdir()
        (tmp_path / name / "outputs.yaml").write_text(outputs)
    monkeypatch.setattr(catalog, "FOLDER", tmp_path)
    with pytest.raises(catalog.CatalogError, match=f"^Bad experiment: b/outputs.yaml: .*{problem}"):
        catalog.experiments.__wrapped__()


@pytest.fixture
def copy_ablation():
    """Copy it as the guide says, but for one file."""
    renames = re.findall(
        r"^\| `(\w+\.\w+)` \| (?:every )?`(.+)` \| `(.+)` \|$", GUIDE, re.MULTILINE
    )
    assert len(renames) == 5

    def copy(folder, but=None):
        shutil.copytree(folder / "ablation", folder / "mine")
        for name, old, new in renames:
            if name != but:
                file = folder / "mine" / name
                file.write_text(file.read_text().replace(old, new))

    return copy


@pytest.mark.slow
def test_following_the_guide_copies_a_comparison(project, copy_ablation):
    copy_ablation(project / "harness" / "experiments")
    jobs = dict(planned(project, "mine", "--config", "size=smoke"))
    assert "experiment=mine" in jobs["run"]
    assert "name=mine" in jobs["table"]
    assert "name=mine" in jobs["plot"]


@pytest.mark.parametrize("missed", ["outputs.yaml", "schema.yaml", "tables.py", "plots.py"])
def test_a_file_of_the_copy_that_was_missed_is_named(tmp_path, monkeypatch, copy_ablation, missed):
    shutil.copytree(catalog.FOLDER / "ablation", tmp_path / "ablation")
    copy_ablation(tmp_path, but=missed)
    monkeypatch.setattr(catalog, "FOLDER", tmp_path)
    monkeypatch.setattr(catalog, "experiments", catalog.experiments.__wrapped__)
    with pytest.raises(catalog.CatalogError, match=f"^Bad experiment: mine/{missed}: "):
        load_config({}) if missed == "schema.yaml" else catalog.check_builders()
