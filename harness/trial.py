"""Run one trial: a subject on a cluster, with the methods alternating in one Spark session."""

import json
import sys
import traceback
from dataclasses import asdict, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pyspark.sql import SparkSession

import rowsift
import subjects
from datagen import Manifest
from harness.clusters import connect
from harness.environment import describe_trial
from harness.files import write_json
from harness.measure import MethodVariant, SubjectBench
from harness.timing import Measurement, alternate

if TYPE_CHECKING:  # The driver need not carry the configuration libraries in its memory.
    from harness.design import Trial, TrialInput


def run_trial(trial: "Trial", spark: SparkSession) -> dict[str, Any]:
    subject = subjects.load(trial["subject"])
    variants = method_variants(trial["methods"], trial["ablate"])

    def bench(folder: str) -> SubjectBench:
        options = trial["partitions"], trial["explain_all"], trial["timeout_s"]
        return SubjectBench(spark, subject, Path(folder).resolve(), *options)

    if warm_up := trial["warm_up"]:
        small = replace(bench(warm_up["folder"]), timeout_s=warm_up["seconds"])
        for method in trial["methods"]:
            small.measure(MethodVariant(method))

    inputs = [
        _measure_input(trial, data, bench(data["folder"]), variants) for data in trial["inputs"]
    ]
    return {"inputs": inputs, "environment": describe_trial(trial, spark)}


def method_variants(methods: list[str], ablate: bool) -> list[MethodVariant]:
    switches = rowsift.SWITCHES if ablate else {}
    return [
        MethodVariant(method, without)
        for method in methods
        for without in (None, *switches.get(method, ()))
    ]


def _measure_input(
    trial: "Trial", data: "TrialInput", bench: SubjectBench, variants: list[MethodVariant]
) -> dict[str, Any]:
    manifest = Manifest.load(bench.folder)
    # This untimed run warms the file cache, and gives the judge the failures to compare with.
    measure, failing_keys = bench.measure, []
    try:
        failing_keys = bench.failing_keys()
    except Exception as error:  # Rows of errors, so that the other subjects still get their tables.
        traceback.print_exc()
        problem = f"the subject's own job raised {type(error).__name__}"

        def measure(variant: MethodVariant) -> Measurement:
            return Measurement({"status": "error", "problem": problem})

    common = {
        "subject": trial["subject"],
        "cluster": trial["cluster_name"],
        "input_records": manifest.lines,
        "scale": data["scale"],
        "faults": len(manifest.faults),
        "planted_records": sum(fault.count for fault in manifest.faults),
        "position": manifest.position,
        "sweep": data["sweep"],
        "timeout_s": trial["timeout_s"],
    }
    runs = []
    # Each distinct answer is kept once, so that large traces do not pile up in the driver.
    answers: dict[Any, int] = {}
    for repeat, variant, measurement in alternate(variants, trial["repeats"], measure):
        row = {**common, **asdict(variant), "repeat": repeat, **measurement.row}
        print(json.dumps(row), flush=True)
        numbers = [answers.setdefault(answer, len(answers)) for answer in measurement.answers]
        runs.append({"row": row, "answers": numbers, "timeline": measurement.timeline})
    return {
        "folder": data["folder"],
        "failing_keys": failing_keys,
        "answers": [asdict(answer) for answer in answers],
        "runs": runs,
    }


def main(trial: "Trial", output: str) -> None:
    with connect(**trial["cluster"]) as spark:
        result = run_trial(trial, spark)
    write_json(output, result)


if __name__ == "__main__":
    main(**json.loads(sys.argv[1]))
