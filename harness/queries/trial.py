"""Measure many workloads in one Spark session."""

import json
import sys
import time
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypedDict

from pyspark.sql import SparkSession

import rowsift
from datagen.tpc.tables import row_count
from datagen.tpc.workload import CURED, QueryWorkload
from harness.clusters import connect
from harness.environment import describe_session
from harness.files import checksum, read_json, write_json
from harness.measure import DebuggingBench, MethodVariant
from harness.queries import plain
from harness.queries.answers import QueryAnswer
from harness.timing import Measurement
from rowsift import Report
from rowsift.core.report import Cause

if TYPE_CHECKING:
    from harness.design import Cluster

PLAIN = MethodVariant("original")
LONG_QUERY_S = 5
"""Compiling is a small part of a longer run, so the first one stands for a warm one."""


class Task(TypedDict):
    """One workload to measure. Each repeat of a query has its fault in another row."""

    subject: str
    repeat: int
    workload: str


class QueryTrial(TypedDict):
    """The workloads and methods to measure in one Spark session."""

    tasks: list[Task]
    manifests: list[str]
    scale: float
    methods: list[str]
    timeout_s: float
    baseline: str
    baseline_timeout_s: float | None
    """The baseline runs last, on each query's first repeat, and only if this is set."""
    warm_up: str | None
    """The workload on which each method first runs untimed."""
    cluster_name: str
    cluster: "Cluster"


@dataclass(frozen=True)
class QueryBench(DebuggingBench):
    """One query on one set of tables."""

    spark: SparkSession
    workload: QueryWorkload
    folder: Path
    timeout_s: float
    first_run_s: float = 0
    """The library's time-out counts the first run too, so this is added to it."""
    failing: list[plain.Output] = field(init=False, default_factory=list)
    """The failures of the last plain run, for the judge."""

    def failing_keys(self) -> list[str]:
        self.failing[:] = plain.failing_outputs(self.spark, self.workload)
        return list(map(repr, self.failing))

    def _debug(self, variant: MethodVariant) -> Report:
        return rowsift.debug(
            self.workload.sql,
            {table: rowsift.table(self.folder / table) for table in self.workload.tables},
            self.workload.faulty,
            spark=self.spark,
            method=variant.method,
            timeout=self.first_run_s + self.timeout_s,
            steps=False,
        )

    def _describe(self, report: Report) -> Measurement:
        measurement = super()._describe(report)
        row = measurement.row
        if report.status == "partial":  # Also with a cause, if its guilt was left undecided.
            # A first run that was slower than foreseen has left the search less than its due.
            row |= {"status": "timeout", "debug_s": min(self.timeout_s, report.first.seconds)}
            row["total_s"] = report.capture_seconds + row["debug_s"]
        row |= {
            "answer_s": report.total.seconds,
            "actions": report.first.actions,
            "timeout_s": self.timeout_s,
            "answers": list(map(answer_of, report.causes)),
        }
        return measurement


def answer_of(cause: Cause) -> QueryAnswer:
    return {
        "key": list(map(str, cause.failure.key or ())),
        "is_minimal_cause": cause.minimal and not cause.by_removal,
        "rows": [
            {"file": str(own.file), "row": own.line or 0, "text": own.text, "role": own.role}
            for own in cause.records
        ],
    }


def bench_of(spark: SparkSession, workload_file: str, timeout_s: float) -> QueryBench:
    file = Path(workload_file).resolve()
    return QueryBench(spark, QueryWorkload(**read_json(file)), file.parent, timeout_s)


def run_cured(bench: QueryBench) -> tuple[bool, float]:
    """Whether the query passes on the cured tables, and its seconds.

    The judge needs this run. It has the plan of the timed ones, and so also warms Spark up.
    """
    with plain.views(bench.spark, bench.folder / CURED, bench.workload.tables):
        start = time.perf_counter()
        failing = plain.failing_outputs(bench.spark, bench.workload)
        return not failing, time.perf_counter() - start


def between_plain_runs(
    bench: QueryBench, variants: list[MethodVariant], cured_s: float
) -> dict[MethodVariant, Measurement]:
    """The JVM still gets faster, and a slow plain run would flatter every ratio."""
    before = [] if cured_s > LONG_QUERY_S else [bench.measure(PLAIN)]
    measured = {variant: bench.measure(variant) for variant in variants}
    fastest = min([*before, bench.measure(PLAIN)], key=lambda run: run.seconds)
    if not before and cured_s < fastest.seconds:
        fastest = Measurement(fastest.row | {"capture_s": cured_s, "total_s": cured_s}, cured_s)
    return measured | {PLAIN: fastest}


def measure_task(trial: QueryTrial, spark: SparkSession, task: Task) -> dict[str, Any]:
    bench = bench_of(spark, task["workload"], trial["timeout_s"])
    workload, folder = bench.workload, bench.folder
    is_cured, cured_s = run_cured(bench)
    checksum(folder / workload.file)  # The one file that is not yet in the file cache.
    with plain.views(spark, folder, workload.tables):
        measured = between_plain_runs(bench, list(map(MethodVariant, trial["methods"])), cured_s)
        if task["repeat"] == 1 and (limit := trial["baseline_timeout_s"]):
            first_run_s = max(run.row.get("capture_s", 0) for run in measured.values())
            black_box = replace(bench, timeout_s=limit, first_run_s=first_run_s)
            baseline = MethodVariant(trial["baseline"])
            measured[baseline] = black_box.measure(baseline)

    common = {
        "subject": task["subject"],
        "repeat": task["repeat"],
        "cluster": trial["cluster_name"],
        "input_records": sum(row_count(folder / table) for table in workload.tables),
        "scale": trial["scale"],
        "faults": 1,
        "planted_records": len(workload.rows),
        "fault_kind": workload.kind,
        "fault_table": Path(workload.file).parent.name,
    }
    runs = []
    for variant, measurement in measured.items():
        row = {**measurement.row, **common, "method": variant.method}
        runs.append({"answers": row.pop("answers", []), "row": row})
        print(json.dumps(row), flush=True)
    return {
        "workload": task["workload"],
        "failing": bench.failing,
        "is_cured": is_cured,
        "runs": runs,
    }


def main(trial: QueryTrial, output: str) -> None:
    with connect(**trial["cluster"]) as spark:
        if small := trial["warm_up"]:
            for method in trial["methods"]:
                bench_of(spark, small, trial["timeout_s"]).measure(MethodVariant(method))
        workloads = [measure_task(trial, spark, task) for task in trial["tasks"]]
        environment = describe_session(trial["cluster"], spark)
    environment["data"] = {Path(file).parent.name: read_json(file) for file in trial["manifests"]}
    write_json(output, {"workloads": workloads, "environment": environment})


if __name__ == "__main__":
    main(**json.loads(sys.argv[1]))
