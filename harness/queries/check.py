"""Judge the answers of a trial, and fill in each row's `correct`."""

import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pyspark.sql import SparkSession

from datagen.tpc.workload import QueryWorkload
from harness.clusters import connect
from harness.design import Cluster
from harness.files import Row, read_json, write_json
from harness.queries.judge import QueryJudge


def judged_rows(spark: SparkSession, measured: dict[str, Any]) -> Iterator[Row]:
    file = Path(measured["workload"]).resolve()
    workload = QueryWorkload(**read_json(file))
    judge = QueryJudge(spark, workload, file.parent, measured["failing"], measured["is_cured"])
    for run in measured["runs"]:
        row = dict(run["row"])
        if row["status"] == "ok" and row["method"] != "original":
            problems = map(judge.problem, run["answers"])
            problem = next(filter(None, problems), None) if run["answers"] else "no answer"
            row |= {"correct": problem is None, "problem": problem}
        yield row


def main(cluster: Cluster, trial_file: str, output: str) -> None:
    with connect(**cluster) as spark:
        workloads = read_json(trial_file)["workloads"]
        runs = [{"row": row} for measured in workloads for row in judged_rows(spark, measured)]
    write_json(output, runs)


if __name__ == "__main__":
    main(**json.loads(sys.argv[1]))
