"""Measure every case in one Spark session, and compare its culprits with the planted rows."""

import json
import sys
import time
import traceback
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

from pyspark.sql import SparkSession
from pyspark.sql import functions as F

import rowsift
from harness.clusters import connect
from harness.environment import describe_session
from harness.experiments.stress.data import write_sales
from harness.experiments.stress.jobs import StressJob, job_named
from harness.files import Row, write_json
from harness.timing import forget_earlier_runs
from rowsift import Report

if TYPE_CHECKING:
    from harness.design import Cluster


@dataclass(frozen=True)
class Case:
    job: str
    rows: int
    bad: int = 1
    size: int = 0


def measure(spark: SparkSession, case: Case, file: Path, seed: int, timeout_s: float) -> Row:
    job = job_named(case.job, case.size)
    columns = case.size if case.job == "wide" else 3
    planted = write_sales(
        file, case.rows, columns, case.bad, job.bad_amount, not job.reads_lines, seed
    )
    row: Row = {"job": case.job, "input_records": case.rows, "planted_records": case.bad}
    if case.size:  # The first plain run is cold, and a slow one would flatter the ratio.
        row |= {"size": case.size, "job_s": min(_plain_seconds(spark, job, file) for _ in range(3))}
    forget_earlier_runs(spark)
    start = time.perf_counter()
    try:
        report = rowsift.debug(
            job.run,
            {"sales": rowsift.lines(str(file)) if job.reads_lines else rowsift.table(file)},
            job.faulty,
            spark=spark,
            until_clean=case.bad > 1,
            timeout=timeout_s,
            # Each operator's values cost Spark jobs that are no part of the search.
            steps=bool(case.size),
        )
    except Exception as error:  # A row, so that the other cases are still measured.
        traceback.print_exc()
        return row | {"status": "error", "problem": f"raised {type(error).__name__}"}
    row |= {"total_s": time.perf_counter() - start, "spark_jobs": report.total.spark_jobs}
    return row | verdict(culprit_lines(report), planted, report.status == "partial")


def culprit_lines(report: Report) -> set[int | None]:
    records = (record for cause in report.causes for record in [*cause.records, *cause.to_drop])
    return {record.line for record in records if record.role == "culprit"}


def verdict(culprits: set[int | None], planted: set[int], was_cut_short: bool) -> Row:
    problem = None
    if culprits - planted:
        problem = "it blames a record that was not planted"
    elif planted - culprits and not was_cut_short:
        problem = "it misses a planted record"
    return {
        "status": "timeout" if was_cut_short else "ok",
        "found_records": len(culprits & planted),
        "correct": culprits == planted and not was_cut_short,
        "problem": problem,
    }


def _plain_seconds(spark: SparkSession, job: StressJob, file: Path) -> float:
    """Like the debugger, this opens the file and builds the plan. It collects no rows."""
    forget_earlier_runs(spark)
    start = time.perf_counter()
    outputs = job.run(spark.read.csv(str(file), header=True, inferSchema=True))
    outputs.withColumn("faulty", F.expr(str(job.faulty))).write.format("noop").mode("append").save()
    return time.perf_counter() - start


def main(
    cluster: "Cluster",
    cases: list[dict[str, Any]],
    repeats: int,
    seed: int,
    timeout_s: float,
    data_dir: str,
    output: str,
) -> None:
    rows = []
    Path(data_dir).mkdir(parents=True, exist_ok=True)
    with connect(**cluster) as spark, TemporaryDirectory(dir=Path(data_dir).resolve()) as folder:
        for repeat in range(repeats):
            for number, case in enumerate(cases):
                file = Path(folder, f"sales-{repeat}-{number}.csv")
                row = measure(spark, Case(**case), file, seed + repeat, timeout_s)
                rows.append({**row, "repeat": repeat + 1})
                print(json.dumps(rows[-1]), flush=True)
        write_json(output, {"rows": rows, "environment": describe_session(cluster, spark)})


if __name__ == "__main__":
    main(**json.loads(sys.argv[1]))
