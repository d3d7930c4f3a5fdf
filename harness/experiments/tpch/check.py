"""Judge the answers of the trial, and fill in each row's `correct`."""

import json
import sys
from functools import cache
from pathlib import Path
from typing import Any

from pyspark.sql import SparkSession

from harness.answers import Answer
from harness.clusters import connect
from harness.design import Cluster
from harness.experiments.tpch.data import MANIFEST
from harness.experiments.tpch.judge import QueryJudge
from harness.experiments.tpch.queries import QUERIES
from harness.files import read_json, write_json


def judged_runs(spark: SparkSession, trial: dict[str, Any]) -> list[dict[str, Any]]:
    folder = Path(trial["folder"]).resolve()
    faults = read_json(folder / MANIFEST)["faults"]
    runs = []
    for name, measured in trial["queries"].items():
        planted = folder / faults[name]["table"] / faults[name]["file"], faults[name]["row"]
        judge = QueryJudge(spark, QUERIES[name], folder, measured["failing_keys"], planted)
        problem_of = cache(judge.problem)  # Repeats mostly give the same answer.
        for run in measured["runs"]:
            row = dict(run["row"])
            if row["status"] == "ok" and row["method"] != "original":
                problems = [problem_of(Answer.from_json(fields)) for fields in run["answers"]]
                problem = next(filter(None, problems), None) if problems else "no answer"
                row |= {"correct": problem is None, "problem": problem}
            runs.append({"row": row})
    return runs


def main(cluster: Cluster, trial_file: str, output: str) -> None:
    few_rows = {"spark.sql.shuffle.partitions": "1"}
    with connect(cluster["master"], cluster["settings"] | few_rows) as spark:
        runs = judged_runs(spark, read_json(trial_file))
    write_json(output, runs)


if __name__ == "__main__":
    main(**json.loads(sys.argv[1]))
