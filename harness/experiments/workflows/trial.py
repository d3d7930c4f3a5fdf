"""Time every plan of every workflow in one Spark session."""

import json
import sys
import time
import traceback
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any, TypedDict

from pyspark.sql import SparkSession

import rowsift
from harness.clusters import connect
from harness.environment import describe_session
from harness.experiments.workflows import plain
from harness.experiments.workflows.data import MANIFEST
from harness.experiments.workflows.jobs import WORKFLOWS
from harness.files import read_json, write_json
from harness.metrics import METRIC_COLUMNS, SparkMetrics
from harness.timing import Measurement, alternate, forget_earlier_runs
from rowsift.optimize import Optimized, Workflow, optimize
from rowsift.optimize.api import Strategy

if TYPE_CHECKING:
    from harness.design import Cluster

COLUMNS = (
    *("workflow", "plan", "repeat", "predicted_s", "total_s", "same_output", "optimizer_s"),
    *("run_s", "jobs", "rewrites", "output_records", *METRIC_COLUMNS, "status", "problem"),
)

PLAIN = {"as_written": plain.as_written, "chained": plain.chained}
STRATEGIES: dict[str, Strategy] = {"unpacked": "none", "rule_based": "rules", "optimized": "cost"}


class WorkflowTrial(TypedDict):
    """The workflows' inputs, by name, and the plans to time on them."""

    folders: dict[str, str]
    warm_up: dict[str, str]
    plans: list[str]
    partitions: int
    repeats: int
    cluster: "Cluster"


@dataclass
class WorkflowBench:
    """One workflow on one input, ready to be run by any plan."""

    spark: SparkSession
    name: str
    folder: Path
    partitions: int
    expected: list[tuple[int, int]] | None = None
    """The digest of the first run of `as_written`."""

    def workflow(self) -> Workflow:
        return WORKFLOWS[self.name](read_json(self.folder / MANIFEST)["size"])

    def optimized(self, workflow: Workflow, strategy: Strategy) -> Optimized:
        inputs = {n: rowsift.lines(self._file(n), self.partitions) for n in workflow.inputs}
        return optimize(workflow, inputs, spark=self.spark, strategy=strategy)

    def measure(self, plan: str) -> Measurement:
        try:
            # Beside the data, which every machine of a cluster sees.
            with TemporaryDirectory(prefix="output-", dir=self.folder) as output:
                row = self._timed(plan, f"file://{output}")
        except Exception as error:  # A row, so that the other plans are still measured.
            traceback.print_exc()
            return Measurement({"status": "error", "problem": f"raised {type(error).__name__}"})
        return Measurement(row, row["total_s"])

    def _file(self, name: str) -> str:
        return str(self.folder / f"{name}.txt")

    def _timed(self, plan: str, output: str) -> dict[str, Any]:
        context, workflow, chosen = self.spark.sparkContext, self.workflow(), None
        forget_earlier_runs(self.spark)
        with SparkMetrics(self.spark) as metrics:
            start = planned = time.perf_counter()
            if plan in PLAIN:
                rdds = {
                    n: context.textFile(self._file(n), self.partitions) for n in workflow.inputs
                }
                PLAIN[plan](workflow, rdds, output)
            else:
                chosen = self.optimized(workflow, STRATEGIES[plan])
                planned = time.perf_counter()
                chosen.write(output)
            end = time.perf_counter()
        digest = plain.digest(context, output, workflow.results)
        if plan == "as_written" and self.expected is None:
            self.expected = digest
        same = digest == self.expected
        return {
            "status": "ok",
            "problem": None if same else "its output is not that of as_written",
            "same_output": same,
            "predicted_s": chosen.predict() if chosen else self._predicted(workflow, plan),
            "total_s": end - start,
            "optimizer_s": planned - start,
            "run_s": end - planned,
            "jobs": len(chosen.plan.jobs if chosen else workflow.jobs),
            "rewrites": "; ".join(each.summary for each in chosen.rewrites) if chosen else "",
            "output_records": sum(count for count, _ in digest),
            **metrics.row,
        }

    def _predicted(self, workflow: Workflow, plan: str) -> float:
        """To the model, a chain is a plan in which no data set with one reader is stored."""
        unpacked, readers = self.optimized(workflow, "none"), plain.readers(workflow)
        linked = unpacked.plan
        for job in workflow.jobs if plan == "chained" else ():
            names = {job.name, *(name for name in job.reads.values() if readers[name] == 1)}
            linked = linked.merged(own for own in linked.jobs if own & names)
        return unpacked.predict(linked, plain=True)


def run_trial(trial: WorkflowTrial, spark: SparkSession) -> list[dict[str, Any]]:
    plans = ["as_written", *(plan for plan in trial["plans"] if plan != "as_written")]
    for name, folder in trial["warm_up"].items():
        small = WorkflowBench(spark, name, Path(folder).resolve(), trial["partitions"])
        for plan in ("as_written", "chained", "optimized"):
            small.measure(plan)
    rows = []
    for name, folder in trial["folders"].items():
        bench = WorkflowBench(spark, name, Path(folder).resolve(), trial["partitions"])
        for repeat, plan, measurement in alternate(plans, trial["repeats"], bench.measure):
            rows.append({"workflow": name, "plan": plan, "repeat": repeat, **measurement.row})
            print(json.dumps(rows[-1]), flush=True)
    return rows


def main(trial: WorkflowTrial, output: str) -> None:
    with connect(**trial["cluster"]) as spark:
        rows = run_trial(trial, spark)
        environment = describe_session(trial["cluster"], spark)
    data = {name: read_json(Path(folder, MANIFEST)) for name, folder in trial["folders"].items()}
    environment |= {"partitions": trial["partitions"], "data": data}
    write_json(output, {"rows": rows, "environment": environment})


if __name__ == "__main__":
    main(**json.loads(sys.argv[1]))
