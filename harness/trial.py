"""Run one trial: a subject on a cluster, with the methods alternating in one Spark session."""

import json
import sys
from collections.abc import Callable, Hashable, Iterator
from dataclasses import asdict, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from pyspark.sql import SparkSession

import rowsift
import subjects
from datagen import Manifest
from harness.clusters import connect
from harness.environment import describe_trial
from harness.files import write_json
from harness.measure import Bench, Measurement, Variant

if TYPE_CHECKING:  # The driver need not carry the configuration libraries in its memory.
    from harness.design import Input, Trial

# Noise is small beside a run this long, so it is not repeated.
LONG_RUN_S = 60

V = TypeVar("V", bound=Hashable)


def run_trial(trial: "Trial", spark: SparkSession) -> dict[str, Any]:
    subject = subjects.load(trial["subject"])
    variants = method_variants(trial["methods"], trial["ablate"])

    def bench(folder: str) -> Bench:
        options = trial["partitions"], trial["explain_all"], trial["timeout_s"]
        return Bench(spark, subject, Path(folder).resolve(), *options)

    if warm_up := trial["warm_up"]:
        small = replace(bench(warm_up["folder"]), timeout_s=warm_up["seconds"])
        for method in trial["methods"]:
            small.measure(Variant(method))

    inputs = [
        _measure_input(trial, data, bench(data["folder"]), variants) for data in trial["inputs"]
    ]
    return {"inputs": inputs, "environment": describe_trial(trial, spark)}


def method_variants(methods: list[str], ablate: bool) -> list[Variant]:
    switches = rowsift.SWITCHES if ablate else {}
    return [
        Variant(method, without)
        for method in methods
        for without in (None, *switches.get(method, ()))
    ]


def alternate(
    variants: list[V], repeats: int, measure: Callable[[V], Measurement]
) -> Iterator[tuple[int, V, Measurement]]:
    """Each round begins one method later, so that none always runs first."""
    settled = set()
    for repeat in range(repeats):
        first = repeat % len(variants)
        for variant in variants[first:] + variants[:first]:
            if variant not in settled:
                measurement = measure(variant)
                if measurement.row["status"] != "ok" or measurement.seconds > LONG_RUN_S:
                    settled.add(variant)
                yield repeat + 1, variant, measurement


def _measure_input(
    trial: "Trial", data: "Input", bench: Bench, variants: list[Variant]
) -> dict[str, Any]:
    manifest = Manifest.load(bench.folder)
    # This untimed run warms the file cache, and gives the judge the failures to compare with.
    failing_keys = bench.failing_keys()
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
    for repeat, variant, measurement in alternate(variants, trial["repeats"], bench.measure):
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
