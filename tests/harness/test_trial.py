import csv
from dataclasses import replace
from itertools import islice
from pathlib import Path

import pytest

import datagen
import rowsift
import subjects
from harness import aggregate, methods
from harness.check import judged_runs
from harness.config import load_config
from harness.design import StudyDesign
from harness.environment import public_settings
from harness.files import write_json
from harness.measure import MethodVariant, SubjectBench
from harness.memory import PeakMemory
from harness.timing import Measurement, alternate
from harness.trial import method_variants, run_trial

SUBJECT = subjects.load("rating_frequency")


@pytest.fixture(scope="module")
def trial(tmp_path_factory):
    data_dir = str(tmp_path_factory.mktemp("data"))
    design = StudyDesign(load_config({"size": "smoke", "data_dir": data_dir}))
    (folder,) = design.folders("debugging", SUBJECT.name)
    datagen.generate(SUBJECT.data, folder, **design.recipes[SUBJECT.name, "scale0"])
    return design.trials["debugging", SUBJECT.name, "local"]


def judge_and_tabulate(spark, result, folder):
    judged, table = str(folder / "judged.json"), folder / "debugging.csv"
    write_json(judged, judged_runs(spark.sparkContext, SUBJECT.name, [result]))
    aggregate.write_results([judged], str(table))
    return list(csv.DictReader(table.read_text().splitlines())), aggregate.problems([table])


def test_a_right_answer_passes_and_a_wrong_one_fails_the_run(spark, trial, tmp_path):
    result = run_trial({**trial, "methods": ["original", "rowsift"]}, spark)
    (original, found), problems = judge_and_tabulate(spark, result, tmp_path)
    assert (original["correct"], original["debug_s"]) == ("", "")
    assert (found["status"], found["correct"], found["found_records"]) == ("ok", "True", "1")
    assert problems == []

    result["inputs"][0]["answers"][0]["texts"] = ["1:2_3"]
    (_, found), problems = judge_and_tabulate(spark, result, tmp_path)
    assert found["correct"] == "False"
    assert len(problems) == 1


def test_each_repeat_has_its_own_data_and_place_for_the_fault(spark, tmp_path):
    data = [{"scale": 0}, {"scale": 0, "position": 0.5}]
    settings = {"seeds": [7, 8], "methods": ["rowsift"], "data": data}
    config = {"size": "smoke", "data_dir": str(tmp_path), "experiments": {"debugging": settings}}
    design = StudyDesign(load_config(config))
    for folder in design.folders("debugging", SUBJECT.name):
        datagen.generate(SUBJECT.data, folder, **design.recipes[SUBJECT.name, Path(folder).name])
    result = run_trial(design.trials["debugging", SUBJECT.name, "local"], spark)
    rows, problems = judge_and_tabulate(spark, result, tmp_path)
    assert [(row["repeat"], row["data_seed"]) for row in rows] == [("1", "7"), ("2", "8")] * 2
    assert rows[0]["position"] != rows[1]["position"]
    assert rows[2]["position"] == rows[3]["position"] == "0.5"
    assert {(row["correct"], row["black_box"]) for row in rows} == {("True", "False")}
    assert len({data["answers"][0]["texts"] for data in result["inputs"]}) > 1
    assert problems == []


def test_files_are_read_by_name_and_a_black_box_is_named(spark, tmp_path, monkeypatch):
    monkeypatch.setattr(datagen.layout, "PART_BYTES", 20_000)
    manifest = datagen.generate(SUBJECT.data, tmp_path, lines=2000, seed=1, position=0)
    assert len(manifest.parts) >= 8
    in_order = [(tmp_path / part.name).read_text().splitlines()[0] for part in manifest.parts]
    firsts = []

    def job(lines):
        firsts.append(lines.mapPartitions(lambda part: islice(part, 1)).collect())
        return SUBJECT.job(lines)

    bench = SubjectBench(spark, replace(SUBJECT, job=job), tmp_path, 1, (), 60)
    bench.measure(MethodVariant("original"))
    assert bench.measure(MethodVariant("titian")).row["black_box"] is True
    assert firsts[0] == firsts[1] == in_order


def test_a_time_out_is_a_row_with_its_bound_and_does_not_fail_the_run(spark, trial, tmp_path):
    inputs = [{**data, "folders": data["folders"] * 3} for data in trial["inputs"]]
    result = run_trial(
        {**trial, "methods": ["dd"], "baseline_timeout_s": 0.2, "inputs": inputs}, spark
    )
    (row,), problems = judge_and_tabulate(spark, result, tmp_path)
    assert (row["status"], row["timeout_s"], row["correct"]) == ("timeout", "0.2", "")
    assert row["debug_s"] != ""
    assert problems == []


def test_an_error_is_a_row_and_fails_the_run(spark, trial, tmp_path):
    result = run_trial({**trial, "methods": ["unheard-of", "original"]}, spark)
    rows, problems = judge_and_tabulate(spark, result, tmp_path)
    assert [row["status"] for row in rows] == ["error", "ok"]
    assert len(problems) == 1


def test_a_subject_whose_job_raises_gets_rows_of_errors(spark, trial, tmp_path, monkeypatch):
    monkeypatch.setattr(subjects, "find", lambda _: replace(SUBJECT, job=lambda lines: lines.mop))
    rows, problems = judge_and_tabulate(spark, run_trial(trial, spark), tmp_path)
    assert [row["status"] for row in rows] == ["error"] * len(trial["methods"])
    assert "subject rating_frequency" in problems[0]
    assert "job, oracle or KEY raised AttributeError: " in problems[0]


def test_a_trial_runs_no_code_that_would_not_outdate_it(spark, trial, within_code_of):
    chosen = [methods.ROLES.published, methods.ROLES.ours, methods.ROLES.ours_sampled]
    modules = "harness.trial", "rowsift.rdd.backend", "subjects.rating_frequency"
    with within_code_of(*modules, *methods.modules_of(chosen)):
        run_trial({**trial, "methods": chosen}, spark)


def test_nothing_cached_serves_the_next_run(spark, trial):
    caching = replace(SUBJECT, job=lambda lines: SUBJECT.job(lines.cache()))
    bench = SubjectBench(spark, caching, trial["inputs"][0]["folders"][0], 2, (), 60)
    cached = spark.sparkContext._jsc.getPersistentRDDs
    bench.measure(MethodVariant("original"))
    assert len(cached()) == 1
    replace(bench, subject=SUBJECT).measure(MethodVariant("original"))
    assert len(cached()) == 0


def test_methods_alternate_and_a_long_run_is_not_repeated():
    seconds = {"a": 1, "b": 1, "long": 61}

    def measure(variant):
        return Measurement({"status": "ok"}, seconds[variant.method])

    runs = alternate([MethodVariant(method) for method in seconds], 3, measure)
    order = [(repeat, variant.method) for repeat, variant, _ in runs]
    assert order == [(1, "a"), (1, "b"), (1, "long"), (2, "b"), (2, "a"), (3, "a"), (3, "b")]


def test_ablation_turns_off_each_switch_in_turn():
    variants = method_variants(["original", "bigsift"], ablate=True)
    assert [variant.without for variant in variants] == [None, None, *rowsift.SWITCHES["bigsift"]]


def test_an_earlier_peak_does_not_leak_into_a_later_one():
    with PeakMemory() as large:
        records = [str(number) * 20 for number in range(1_000_000)]
    del records
    with PeakMemory() as small:
        pass
    assert large.megabytes - small.megabytes > 100


def test_recorded_settings_hold_no_secret_or_path():
    settings = {
        "spark.authenticate.secret": "s",
        "spark.local.dir": "/disk",
        "spark.cores.max": "4",
    }
    assert list(public_settings(settings).values()) == ["...", "...", "4"]


def test_a_baseline_has_at_least_as_long_as_our_method_took(spark, trial):
    folder = Path(trial["inputs"][0]["folders"][0])
    bench = SubjectBench(spark, SUBJECT, folder, 2, (), 60, baseline_timeout_s=0.001)
    ours = bench.measure(MethodVariant("rowsift"))
    assert ours.row["timeout_s"] == 60
    assert bench.measure(MethodVariant("dd-fast")).row["timeout_s"] > ours.seconds
