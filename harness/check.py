"""Judge the answers of one subject's trials, and fill in each row's `correct`."""

import json
import sys
from pathlib import Path
from typing import Any

from pyspark import SparkContext

import subjects
from harness.answers import Answer
from harness.clusters import connect
from harness.design import Cluster
from harness.files import read_json, write_json
from harness.judge import Judge


def judged_runs(context: SparkContext, subject: str, trials: list[Any]) -> list[dict[str, Any]]:
    judges: dict[str, Judge] = {}  # by input, so that clusters and sweeps share their verdicts
    runs = []
    for data in (data for trial in trials for data in trial["inputs"]):
        folder = data["folder"]
        if folder not in judges:
            program = subjects.load(subject)
            judges[folder] = Judge(context, program, Path(folder).resolve(), data["failing_keys"])
        answers = [Answer.from_json(fields) for fields in data["answers"]]
        judges[folder].examine(answers)
        for run in data["runs"]:
            row = dict(run["row"])
            if row["status"] == "ok" and row.get("fraction_read", 1) < 1 and not run["answers"]:
                row["correct"] = False  # A sample may miss the fault, which is no problem.
            elif row["status"] == "ok" and row["method"] != "original":
                given = [answers[number] for number in run["answers"]]
                problem = judges[folder].problem(given, complete=row["explain_all_s"] is not None)
                row |= {"correct": problem is None, "problem": problem}
            runs.append({"row": row, "timeline": run["timeline"]})
    return runs


def main(subject: str, cluster: Cluster, trial_files: list[str], output: str) -> None:
    with connect(**cluster) as spark:
        runs = judged_runs(spark.sparkContext, subject, [read_json(file) for file in trial_files])
    write_json(output, runs)


if __name__ == "__main__":
    main(**json.loads(sys.argv[1]))
