"""Judge the answers of one subject's trials, and fill in each row's `correct`."""

import json
import sys
from functools import partial
from pathlib import Path
from typing import Any

from pyspark import SparkContext
from pyspark.sql import SparkSession

import subjects
from harness.answers import Answer
from harness.clusters import connect
from harness.design import Cluster
from harness.files import Row, read_json, write_json
from harness.judge import Judge
from harness.methods import PLAIN_JOB, ROLES
from harness.pipelines.judge import PipelineJudge


def judged_runs(context: SparkContext, subject: str, trials: list[Any]) -> list[dict[str, Any]]:
    program = subjects.find(subject)
    judges: dict[str, Any] = {}  # by input, so that clusters and sweeps share their verdicts
    runs = []
    for data in (data for trial in trials for data in trial["inputs"]):
        folder, failing = Path(data["folder"]).resolve(), data["failing_keys"]
        answers = [Answer.from_json(fields) for fields in data["answers"]]
        if isinstance(program, subjects.Pipeline):
            spark = SparkSession.builder.getOrCreate()
            judge = judges.get(data["folder"]) or PipelineJudge(spark, program, folder, failing)
            verdict_on = partial(_scored, judge)
        else:
            judge = judges.get(data["folder"]) or Judge(context, program, folder, failing)
            judge.examine(answers)
            verdict_on = partial(_checked, judge)
        judges[data["folder"]] = judge
        for run in data["runs"]:
            row = dict(run["row"])
            if row["status"] == "ok" and row.get("fraction_read", 1) < 1 and not run["answers"]:
                row["correct"] = False  # A sample may miss the fault, which is no problem.
            elif row["status"] == "ok" and row["method"] != PLAIN_JOB:
                row |= verdict_on(row, [answers[number] for number in run["answers"]])
            elif row["status"] == "ok" and not failing:
                hint = ", and the subject defines no faulty" * (program.faulty is None)
                row["problem"] = f"the plain job does not fail{hint}"
            runs.append({"row": row, "timeline": run["timeline"]})
    return runs


def _checked(judge: Judge, row: Row, answers: list[Answer]) -> Row:
    problem = judge.problem(answers, complete=row["explain_all_s"] is not None)
    return {"correct": problem is None, "verdict": problem, "problem": problem}


def _scored(judge: PipelineJudge, row: Row, answers: list[Answer]) -> Row:
    """Only a false claim of ours fails the run. A baseline's, and any miss, is a result."""
    score = judge.score(answers)
    return {
        "correct": score.verdict is None,
        "verdict": score.verdict,
        "precision": score.precision,
        "recall": score.recall,
        "blamed": judge.blamed_as_text(answers),
        "problem": score.verdict if score.is_false and row["method"] == ROLES.ours else None,
    }


def main(subject: str, cluster: Cluster, trial_files: list[str], output: str) -> None:
    with connect(**cluster) as spark:
        runs = judged_runs(spark.sparkContext, subject, [read_json(file) for file in trial_files])
    write_json(output, runs)


if __name__ == "__main__":
    main(**json.loads(sys.argv[1]))
