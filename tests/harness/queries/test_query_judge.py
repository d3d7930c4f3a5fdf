import json
from dataclasses import replace
from types import SimpleNamespace

import pytest

from datagen.tpc import parquet
from datagen.tpc.planting import plant, write_cured
from harness import methods
from harness.measure import MethodVariant
from harness.queries import plain, trial
from harness.queries.judge import QueryJudge
from harness.timing import Measurement

SCALE = 0.01


@pytest.fixture
def judge_of(spark, clean_tpch, tmp_path):
    def judge(name):
        workload = plant(name, clean_tpch, tmp_path, SCALE, seed=1)
        write_cured(workload, clean_tpch, tmp_path)
        is_cured, _ = trial.run_cured(trial.QueryBench(spark, workload, tmp_path, 60))
        with plain.views(spark, tmp_path, workload.tables):
            failing = plain.failing_outputs(spark, workload)
        return QueryJudge(spark, workload, tmp_path, failing, is_cured)

    return judge


def row(file, number, role="culprit"):
    values = parquet.read_rows(file, [number])[number]
    text = json.dumps(values, default=lambda v: str(v) if hasattr(v, "year") else float(v))
    return {"file": str(file), "row": number, "text": text, "role": role}


def answer(*rows, key=(), is_minimal_cause=True):
    return {"key": list(key), "is_minimal_cause": is_minimal_cause, "rows": list(rows)}


def test_the_judge_accepts_the_planted_row_alone_and_nothing_else(judge_of, clean_tpch):
    judge = judge_of("h6")
    file, (number,) = judge.folder / judge.workload.file, judge.workload.rows
    planted, other = row(file, number), row(file, 1 if number > 1 else 2)
    assert judge.problem(answer(planted)) is None
    assert judge.problem(answer(planted | {"role": None})) is None
    for wrong, problem in [
        (answer(planted, other), "can be left out"),
        (answer(other), "do not fail"),
        (answer(planted, key=["A"]), "original run does not fail"),
        (answer(row(clean_tpch / judge.workload.file, number)), "not in the input"),
        (answer(planted | {"row": 10**9}), "not in the input"),
        (answer(planted | {"text": other["text"]}), "do not hold"),
        (answer(other, is_minimal_cause=False), "no planted"),
        (answer(planted, other, is_minimal_cause=False), "was not planted"),
        (answer(planted | {"role": "witness"}), "does not blame"),
    ]:
        assert problem in judge.problem(wrong)
    assert "no cure" in replace(judge, is_cured=False).problem(answer(planted))


def test_a_query_that_fails_without_the_planted_row_is_not_cured(spark, judge_of):
    judge = judge_of("h6")
    workload = replace(judge.workload, faulty="revenue <> 0")
    assert judge.is_cured
    assert not trial.run_cured(trial.QueryBench(spark, workload, judge.folder, 60))[0]


@pytest.mark.parametrize(
    ("cured_s", "times", "plain_s"),
    [(3, [1, 9, 2], 1), (3, [2, 9, 1], 1), (30, [40, 29], 29), (30, [40, 31], 30)],
)
def test_the_faster_plain_run_counts_and_a_long_first_one_is_not_repeated(cured_s, times, plain_s):
    left = [Measurement({"total_s": seconds}, seconds) for seconds in times]
    bench = SimpleNamespace(measure=lambda _: left.pop(0))
    measured = trial.between_plain_runs(bench, [MethodVariant("dd")], cured_s)
    assert measured[trial.PLAIN].row["total_s"] == plain_s
    assert not left


def test_both_copies_of_a_row_must_be_blamed(judge_of):
    judge = judge_of("h13")
    copies = [row(judge.folder / judge.workload.file, number) for number in judge.workload.rows]
    key = judge.failing[0][:1]
    assert judge.problem(answer(*copies, key=key, is_minimal_cause=False)) is None
    assert "does not blame" in judge.problem(answer(copies[0], key=key, is_minimal_cause=False))


def test_a_trial_is_right_and_runs_no_code_that_would_not_outdate_it(
    spark, judge_of, within_code_of
):
    judge, method = judge_of("h6"), methods.ROLES.ours
    bench = trial.QueryBench(spark, judge.workload, judge.folder, 60)
    with within_code_of(trial.__name__, "rowsift.sql.backend", *methods.modules_of([method])):
        measured = bench.measure(MethodVariant(method)).row
    assert list(map(judge.problem, measured["answers"])) == [None]
    assert measured["answer_s"] >= measured["debug_s"] + measured["blame_s"]
