"""Measure every query in one Spark session."""

import json
import sys
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypedDict

from pyspark.sql import SparkSession

import rowsift
from harness.clusters import connect
from harness.environment import describe_session
from harness.experiments.tpch import plain
from harness.experiments.tpch.data import MANIFEST
from harness.experiments.tpch.queries import QUERIES, TpchQuery
from harness.files import read_json, write_json
from harness.measure import DebuggingBench, MethodVariant
from harness.timing import Measurement, alternate
from rowsift import Report

if TYPE_CHECKING:
    from harness.design import Cluster


class TpchTrial(TypedDict):
    """The queries and methods to measure in one Spark session."""

    folder: str
    scale: float
    queries: list[str]
    methods: list[str]
    baseline: str
    repeats: int
    timeout_s: float
    dd_timeout_s: float
    cluster_name: str
    cluster: "Cluster"


@dataclass(frozen=True)
class QueryBench(DebuggingBench):
    """One query on one set of tables."""

    spark: SparkSession
    query: TpchQuery
    folder: Path
    timeout_s: float
    first_run_s: float = 0
    """The library's time-out counts the first run too, so this is added to it."""

    def failing_keys(self) -> list[str]:
        return plain.failing_keys(self.spark, self.query)

    def _debug(self, variant: MethodVariant) -> Report:
        return rowsift.debug(
            self.query.sql,
            {table: rowsift.table(self.folder / table) for table in self.query.tables},
            self.query.faulty,
            spark=self.spark,
            method=variant.method,
            timeout=self.first_run_s + self.timeout_s,
            steps=False,
        )

    def _describe(self, report: Report) -> Measurement:
        measurement = super()._describe(report)
        row = measurement.row
        if row["status"] == "timeout":
            # A first run that was slower than foreseen has left the search less than its due.
            row["debug_s"] = min(self.timeout_s, report.first.seconds)
            row["total_s"] = report.capture_seconds + row["debug_s"]
        row |= {"actions": report.first.actions, "timeout_s": self.timeout_s}
        return measurement


def measure_query(trial: TpchTrial, spark: SparkSession, name: str) -> dict[str, Any]:
    folder, query = Path(trial["folder"]).resolve(), QUERIES[name]
    for table in query.tables:
        spark.read.parquet(str(folder / table)).createOrReplaceTempView(table)
    bench = QueryBench(spark, query, folder, trial["timeout_s"])
    # This untimed run warms the caches, and gives the judge the failures to compare with.
    failing_keys = bench.failing_keys()
    variants = [MethodVariant(method) for method in trial["methods"]]
    measured = list(alternate(variants, trial["repeats"], bench.measure))

    first_run_s = max(measurement.row.get("capture_s", 0) for *_, measurement in measured)
    black_box = replace(bench, timeout_s=trial["dd_timeout_s"], first_run_s=first_run_s)
    measured += alternate([MethodVariant(trial["baseline"])], 1, black_box.measure)

    sizes = read_json(folder / MANIFEST)["rows"]
    common = {
        "subject": name,
        "cluster": trial["cluster_name"],
        "input_records": sum(sizes[table] for table in query.tables),
        "scale": trial["scale"],
        "faults": 1,
    }
    runs = []
    for repeat, variant, measurement in measured:
        row = {**measurement.row, **common, **asdict(variant), "repeat": repeat}
        print(json.dumps(row), flush=True)
        runs.append({"row": row, "answers": [asdict(answer) for answer in measurement.answers]})
    return {"failing_keys": failing_keys, "runs": runs}


def main(trial: TpchTrial, output: str) -> None:
    with connect(**trial["cluster"]) as spark:
        queries = {name: measure_query(trial, spark, name) for name in trial["queries"]}
        environment = describe_session(trial["cluster"], spark)
    environment["data"] = read_json(Path(trial["folder"], MANIFEST))
    write_json(output, {"folder": trial["folder"], "queries": queries, "environment": environment})


if __name__ == "__main__":
    main(**json.loads(sys.argv[1]))
