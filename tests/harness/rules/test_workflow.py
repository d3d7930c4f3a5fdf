"""The workflow's own behaviour, in a copy of the project."""

import inspect
import os
import re
import shutil
import signal
import subprocess
from pathlib import Path

import psutil
import pytest
from processes import alive, heed_interrupts, jvms, wait_until
from project_copy import ROOT, SNAKEMAKE, copy_project, count, jobs_in, planned, snakemake

import rowsift
import subjects
from harness.tables import published
from rowsift.optimize import optimize

pytestmark = pytest.mark.slow  # Each test starts Snakemake, which takes seconds.

ONE_SUBJECT = ["--config", "size=smoke", "subjects=[rating_histogram]"]
SMOKE = ["--config", "size=smoke"]
ON_DATAFRAMES = {"run_queries", "run_questions", "run_stress", "run_tracing"}


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    """Empty files in the place of every output, which is all that a dry run looks at."""
    project = copy_project(tmp_path_factory.mktemp("finished"))
    for rule, description in planned(project, *SMOKE):
        outputs = re.search(r"output: (.*)", description)
        for output in outputs[1].split(", ") if outputs else []:
            path = (
                project / output / ".snakemake_timestamp"
                if rule in ("generate", "generate_interactive")
                else project / output
            )
            path.parent.mkdir(parents=True, exist_ok=True)
            path.touch()
    assert planned(project, *SMOKE) == []
    return project


def planned_after_changing(project, *sources):
    before = {project / source: (project / source).stat() for source in sources}
    for path in before:
        path.touch()
    try:
        return planned(project, *SMOKE)
    finally:
        for path, stat in before.items():
            os.utime(path, ns=(stat.st_atime_ns, stat.st_mtime_ns))


def test_a_change_to_a_subject_reruns_that_subject_alone(finished):
    jobs = planned_after_changing(finished, "subjects/rating_histogram.py")
    measured = [(rule, text) for rule, text in jobs if rule in ("generate", "run", "check")]
    assert count(measured) == {"generate": 1, "run": 1, "check": 1}
    assert all("subject=rating_histogram" in text for _, text in measured)


def file_of(function):
    return Path(inspect.getfile(function)).relative_to(ROOT)


def test_a_change_to_the_debugger_reruns_its_measurements_on_the_same_data(finished):
    jobs = count(planned_after_changing(finished, file_of(rowsift.debug)))
    assert (jobs["generate"], jobs["run"]) == (0, len(list(finished.glob("**/trials/*/*/*"))))
    assert {rule for rule in jobs if rule.startswith(("run_", "count_"))} == ON_DATAFRAMES


def test_a_change_to_the_sql_backend_reruns_only_what_debugs_dataframes(finished):
    jobs = planned_after_changing(finished, *finished.glob("rowsift/sql/*.py"))
    assert {rule for rule, _ in jobs if rule.startswith(("run_", "count_"))} == ON_DATAFRAMES
    assert all("experiment=everyday" in text for rule, text in jobs if rule == "run")
    assert count(jobs)["run"] == len(subjects.names_in("everyday"))


def test_a_change_to_the_optimiser_reruns_the_experiments_that_use_it(finished):
    jobs = count(planned_after_changing(finished, file_of(optimize)))
    rerun = {rule for rule in jobs if rule.startswith(("run", "count_"))}
    assert rerun == {"run_workflows", "run_interactive"}  # The latter's baseline is its engine.


def test_a_change_to_the_html_page_or_the_command_line_reruns_nothing(finished):
    files = [*finished.glob("rowsift/render/page/*.*"), *finished.glob("rowsift/cli/**/*.py")]
    assert finished / "rowsift/render/page/chart.py" in files
    assert planned_after_changing(finished, *files) == []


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
    suites = re.findall(r"experiment=(?:debugging|everyday), subject=(\w+)", str(runs))
    assert sorted(suites) == subjects.names()
    assert all("threads: 2" in text for text in runs)


def test_data_comes_before_every_timed_step_and_judging_after(project):
    def number(name, text, default):
        return int(found[1]) if (found := re.search(rf"{name}: (\d+)", text)) else default

    steps = {
        (rule, number("priority", text, 0), number("threads", text, 1))
        for rule, text in planned(project)
    }
    timed = {own for own in steps if own[0].startswith("run") and own[0] != "run_tracing"}
    ((turn, threads),) = {own[1:] for own in timed}
    assert threads == 2
    for rule, priority, threads in steps - timed:
        is_early = rule.startswith(("generate", "plant", "run_tracing"))
        assert priority > turn if is_early else priority < turn, rule
        assert threads == 1 or not rule.startswith(("check", "plant", "run")), rule


def test_the_quick_size_plans_the_headline_of_the_papers_subjects_and_no_more(project):
    jobs = planned(project, "--config", "size=quick")
    timed = [text for rule, text in jobs if rule.startswith(("run", "count"))]
    assert sorted(re.findall(r"experiment=debugging, subject=(\w+)", str(timed))) == sorted(
        published.subjects()
    )
    assert len(timed) == 8 and all("threads: 2" in text for text in timed)
    assert {"headline", "summary", "debugging_time"} <= set(re.findall(r"name=(\w+)", str(jobs)))


def test_a_standard_run_says_how_far_it_is(project):
    settings = "reducers={n: 50, ks: [1], trials: 1}"
    run = snakemake(project, "results/standard/reducers.csv", "--config", settings)
    assert "Progress: 0 of 1 steps done in 0 min." in run.stderr


def test_an_experiment_runs_alone(project):
    runs = [text for rule, text in planned(project, "ablation") if rule == "run"]
    assert runs
    assert all("experiment=ablation" in text for text in runs)


def test_a_new_subject_needs_no_configuration(project):
    shutil.copy(project / "subjects/rating_histogram.py", project / "subjects/ninth.py")
    assert count(job for job in planned(project) if "subject=ninth" in job[1])["run"] == 1


def test_one_subject_schedules_only_what_it_needs(project):
    jobs = planned(project, *ONE_SUBJECT)
    steps = count(job for job in jobs if job[0].startswith(("generate", "run", "check", "count")))
    assert steps == {"generate": 1, "run": 1, "check": 1, "generate_clean": 1, "run_approx": 1}
    assert set(re.findall(r"subject=(\w+)", str(jobs))) == {"rating_histogram"}
    assert any("name=headline" in text for _, text in jobs)


def test_a_sweep_that_is_asked_for_runs_on_the_first_subject(project):
    (run,) = [text for rule, text in planned(project, "scaling", *ONE_SUBJECT) if rule == "run"]
    assert "subject=rating_histogram" in run


def test_a_malformed_subject_or_method_is_named_and_breaks_no_other(project):
    (project / "subjects/unfinished.py").write_text("def job(lines:\n")
    # Several experiments name this one as their own.
    (project / "subjects/weather_analysis.py").write_text("import absent_package\n")
    with (project / "subjects/sequence_count.py").open("a") as file:
        file.write("DATA = Spec(DATA.format, 'typo', lambda site: site.txt)\n")
    (method := project / "rowsift/debugger/methods/dd.py").write_text("def solve(:\n")
    run = snakemake(project, "--dry-run", *SMOKE)
    planting, first, second, *replaced, cdd, broken, importer, probdd = run.stderr.splitlines()
    assert "methods/cdd.py cannot" in cdd and "methods/probdd.py cannot" in probdd
    assert "subjects/sequence_count.py cannot make its data at line" in planting
    assert replaced == [
        f"Replaced: any run of {name} measures college_student in place of weather_analysis"
        for name in ("ablation", "interactive")
    ]
    assert "rowsift/debugger/methods/dd.py cannot be imported: SyntaxError" in broken
    assert "rowsift/debugger/methods/dd_fast.py cannot be imported" in importer
    assert "subjects/unfinished.py cannot be imported: SyntaxError" in first
    assert "subjects/weather_analysis.py cannot be imported" in second
    measured = re.findall(r"subject=(\w+)", str([j for j in jobs_in(run) if j[0] == "run"]))
    assert set(measured) == set(subjects.names()) - {"weather_analysis", "sequence_count"}

    shutil.copy(ROOT / method.relative_to(project), method)
    run = snakemake(project, "--dry-run", *ONE_SUBJECT)
    assert (run.returncode, run.stderr) == (0, "")
    run = snakemake(project, "--config", "subjects=[unfinished]")
    assert run.returncode == 1
    assert run.stderr.startswith("Bad configuration: subjects: subjects/unfinished.py cannot")


def test_a_mistake_stops_the_workflow_with_one_line(project):
    run = snakemake(project, "--config", "partitions=0")
    assert run.returncode == 1
    assert run.stderr == "Bad configuration: partitions: 0 is less than the minimum of 1\n"
    assert not (project / "data").exists()


@pytest.mark.spark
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
    with subprocess.Popen(
        [*SNAKEMAKE, *arguments], cwd=project, start_new_session=True, preexec_fn=heed_interrupts
    ) as run:
        children = psutil.Process(run.pid).children
        assert wait_until(lambda: jvms(children(recursive=True)))
        started = children(recursive=True)
        os.killpg(run.pid, signal.SIGINT)
    assert wait_until(lambda: not alive(started))
    assert not list(project.glob("results/**/*.json*"))

    assert count(planned(project, *arguments)) == {"run": 1}
    assert snakemake(project, *arguments).returncode == 0
    assert (project / trial).exists()
