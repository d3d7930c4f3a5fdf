"""Run one trial: a subject on a cluster, with the methods alternating in one Spark session."""

import json
import sys
import traceback
from collections.abc import Callable
from dataclasses import asdict, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pyspark.sql import SparkSession

import rowsift
import subjects
from harness.clusters import connect
from harness.environment import describe_trial
from harness.files import Row, checksum, write_json
from harness.measure import InputBench, MethodVariant, SubjectBench
from harness.pipelines.bench import PipelineBench
from harness.timing import Measurement, in_rounds
from rowsift.spark.crashes import first_line

if TYPE_CHECKING:  # The driver need not carry the configuration libraries in its memory.
    from harness.design import Trial, TrialInput


def run_trial(trial: "Trial", spark: SparkSession) -> dict[str, Any]:
    subject = subjects.find(trial["subject"])
    kind: type[InputBench[Any]] = (
        PipelineBench if isinstance(subject, subjects.Pipeline) else SubjectBench
    )
    variants = method_variants(trial["methods"], trial["ablate"])

    def bench(folder: str, seed: int = 0) -> InputBench[Any]:
        options = trial["partitions"], trial["explain_all"], trial["timeout_s"]
        limit = trial["baseline_timeout_s"]
        return kind(spark, subject, Path(folder).resolve(), *options, limit, seed)

    if warm_up := trial["warm_up"]:
        small = replace(
            bench(warm_up["folder"]), timeout_s=warm_up["seconds"], baseline_timeout_s=None
        )
        for method in trial["methods"]:
            small.measure(MethodVariant(method))

    inputs = []
    for data in trial["inputs"]:
        benches = [bench(folder, seed) for seed, folder in enumerate(data["folders"])]
        inputs += _measure_input(trial, data, benches, variants)
    return {"inputs": inputs, "environment": describe_trial(trial, spark)}


def method_variants(methods: list[str], ablate: bool) -> list[MethodVariant]:
    switches = rowsift.SWITCHES if ablate else {}
    return [
        MethodVariant(method, without)
        for method in methods
        for without in (None, *switches.get(method, ()))
    ]


def _measure_input(
    trial: "Trial",
    data: "TrialInput",
    benches: list[InputBench[Any]],
    variants: list[MethodVariant],
) -> list[dict[str, Any]]:
    """A result for each repeat, since each has data of its own."""
    rounds = [_Round(bench) for bench in benches]
    rounds[0].failing_keys()  # This untimed run warms Spark up on an input of this size.
    measures: list[Callable[[MethodVariant], Measurement]] = [own.measure for own in rounds]
    common = {
        "subject": trial["subject"],
        "cluster": trial["cluster_name"],
        "input": data["label"],
        "scale": data["scale"],
        "sweep": data["sweep"],
    }
    for repeat, variant, measurement in in_rounds(variants, measures, trial["long_run_s"]):
        rounds[repeat - 1].keep({**common, **asdict(variant), "repeat": repeat}, measurement)
    return [
        {
            "folder": folder,
            "failing_keys": own.failing_keys(),
            "answers": [asdict(answer) for answer in own.answers],
            "runs": own.runs,
        }
        for folder, own in zip(data["folders"], rounds, strict=True)
        if own.runs
    ]


class _Round:
    """The runs on one data set."""

    def __init__(self, bench: InputBench[Any]) -> None:
        self._bench = bench
        self._problem: str | None = None
        self.runs: list[dict[str, Any]] = []
        self.answers: dict[Any, int] = {}
        """Each distinct answer is kept once, so that large traces do not pile up in the driver."""

    def failing_keys(self) -> list[str]:
        """The failures of the plain job, for the judge. It runs only if it has not yet."""
        if not self._bench.plain_runs and not self._problem:
            try:
                self._bench.failing_keys()
            except Exception as error:  # Rows of errors, so that other subjects get their tables.
                traceback.print_exc()
                raised = f"{type(error).__name__}: {first_line(error)}"[:300]
                self._problem = f"the subject's job, oracle or KEY raised {raised}"
        return next(iter(self._bench.plain_runs), [])

    def measure(self, variant: MethodVariant) -> Measurement:
        if self._problem:
            return Measurement({"status": "error", "problem": self._problem})
        if not self.runs:
            for file in self._bench.files:
                checksum(file)  # Otherwise the first method would fill the file cache for the rest.
        return self._bench.measure(variant)

    def keep(self, labels: Row, measurement: Measurement) -> None:
        manifest = self._bench.manifest
        row = {
            **labels,
            "data_seed": manifest.seed,
            "input_records": manifest.lines,
            "faults": len(manifest.faults),
            "planted_records": sum(fault.count for fault in manifest.faults),
            "position": manifest.position,
            "cause_size": manifest.cause_size,
            "suite": self._bench.subject.suite,
            "timeout_s": self._bench.timeout_s,
            **measurement.row,
        }
        print(json.dumps(row), flush=True)
        numbers = [self.answers.setdefault(own, len(self.answers)) for own in measurement.answers]
        self.runs.append({"row": row, "answers": numbers, "timeline": measurement.timeline})


def main(trial: "Trial", output: str) -> None:
    with connect(**trial["cluster"]) as spark:
        result = run_trial(trial, spark)
    write_json(output, result)


if __name__ == "__main__":
    main(**json.loads(sys.argv[1]))
