"""The workflow's own behaviour, in a copy of the project."""

import os
import re
import shutil
import signal
import subprocess
import sys
from collections import Counter
from pathlib import Path

import psutil
import pytest
from processes import alive, jvms, wait_until

import subjects
from harness.reference import publish

ROOT = Path(__file__).parents[2]
SNAKEMAKE = [sys.executable, "-m", "snakemake", "--cores", "2"]
TWO_SUBJECTS = ["--config", "size=smoke", "subjects=[rating_frequency,rating_histogram]"]


def copy_project(folder):
    for name in ("configs", "datagen", "harness", "rowsift", "subjects"):
        shutil.copytree(ROOT / name, folder / name, ignore=shutil.ignore_patterns("__pycache__"))
    shutil.copy(ROOT / "Snakefile", folder)
    return folder


def snakemake(project, *arguments):
    return subprocess.run([*SNAKEMAKE, *arguments], cwd=project, capture_output=True, text=True)


def planned(project, *arguments):
    """(rule, its description) for each job of a dry run."""
    run = snakemake(project, "--dry-run", *arguments)
    assert run.returncode == 0, run.stderr
    return re.findall(r"^(?:local)?rule (\w+):\n((?:    .*\n)+)", run.stdout, re.MULTILINE)


def count(jobs):
    return Counter(rule for rule, _ in jobs)


@pytest.fixture
def project(tmp_path):
    return copy_project(tmp_path)


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    """Empty files in the place of every output, which is all that a dry run looks at."""
    project = copy_project(tmp_path_factory.mktemp("finished"))
    for rule, description in planned(project, *TWO_SUBJECTS):
        outputs = re.search(r"output: (.*)", description)
        for output in outputs[1].split(", ") if outputs else []:
            path = (
                project / output / ".snakemake_timestamp"
                if rule == "generate"
                else project / output
            )
            path.parent.mkdir(parents=True, exist_ok=True)
            path.touch()
    assert planned(project, *TWO_SUBJECTS) == []
    return project


def planned_after_changing(project, source):
    path = project / source
    before = path.stat()
    path.touch()
    try:
        return planned(project, *TWO_SUBJECTS)
    finally:
        os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


def test_a_change_to_a_subject_reruns_that_subject_alone(finished):
    jobs = planned_after_changing(finished, "subjects/rating_histogram.py")
    measured = [(rule, text) for rule, text in jobs if rule in ("generate", "run", "check")]
    assert count(measured) == {"generate": 1, "run": 1, "check": 1}
    assert all("subject=rating_histogram" in text for _, text in measured)


def test_a_change_to_the_library_reruns_every_measurement_on_the_same_data(finished):
    jobs = count(planned_after_changing(finished, "rowsift/core/report.py"))
    assert (jobs["generate"], jobs["run"]) == (0, len(list(finished.glob("**/trials/*/*/*"))))


@pytest.mark.parametrize(
    ("source", "rule"),
    [
        ("harness/plots/__init__.py", "plot"),
        ("harness/tables/__init__.py", "table"),
        ("harness/judge.py", "check"),
    ],
)
def test_a_change_to_a_plot_a_table_or_the_judge_reruns_no_measurement(finished, source, rule):
    jobs = count(planned_after_changing(finished, source))
    assert jobs[rule] > 0
    assert jobs["generate"] == jobs["run"] == 0


def test_the_paper_size_plans_every_subject_and_timed_jobs_hold_all_cores(project):
    runs = [text for rule, text in planned(project, "--config", "size=paper") if rule == "run"]
    assert sum("experiment=debugging" in text for text in runs) == len(subjects.names())
    assert all("threads: 2" in text for text in runs)


def test_an_experiment_runs_alone(project):
    runs = [text for rule, text in planned(project, "ablation") if rule == "run"]
    assert runs
    assert all("experiment=ablation" in text for text in runs)


def test_a_new_subject_needs_no_configuration(project):
    shutil.copy(project / "subjects/rating_histogram.py", project / "subjects/ninth.py")
    assert count(job for job in planned(project) if "subject=ninth" in job[1])["run"] == 1


def test_a_mistake_stops_the_workflow_with_one_line(project):
    run = snakemake(project, "--config", "partitions=0")
    assert run.returncode == 1
    assert run.stderr == "Bad configuration: partitions: 0 is less than the minimum of 1\n"
    assert not (project / "data").exists()


@pytest.mark.parametrize("flags", [[], ["--force-use-threads"]], ids=["plain", "as make runs it"])
def test_an_interrupted_run_leaves_nothing_behind_and_resumes(project, flags):
    trial = "results/smoke/trials/debugging/rating_histogram/local.json"
    arguments = [
        trial,
        *flags,
        "--config",
        "size=smoke",
        "experiments={debugging: {methods: [original]}}",
    ]
    with subprocess.Popen([*SNAKEMAKE, *arguments], cwd=project, start_new_session=True) as run:
        children = psutil.Process(run.pid).children
        assert wait_until(lambda: jvms(children(recursive=True)))
        started = children(recursive=True)
        os.killpg(run.pid, signal.SIGINT)
    assert wait_until(lambda: not alive(started))
    assert not list(project.glob("results/**/*.json*"))

    assert count(planned(project, *arguments)) == {"run": 1}
    assert snakemake(project, *arguments).returncode == 0
    assert (project / trial).exists()


def test_the_reference_takes_results_and_figures_but_no_logs(tmp_path):
    kept = ["results/{}/debugging.csv", "results/{}/tables/paper.md", "paper_figures/{}/a.pdf"]
    left = ["results/{}/logs/run.log", "results/{}/trials/local.json", "results/{}/verified/all"]
    with pytest.raises(SystemExit, match="no finished standard run"):
        publish(tmp_path)
    for name in [*(name.format("standard") for name in kept + left), "results/reference/old.csv"]:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    publish(tmp_path)
    copied = {str(path.relative_to(tmp_path)) for path in tmp_path.glob("*/reference/**/*.*")}
    assert copied == {name.format("reference") for name in kept}
