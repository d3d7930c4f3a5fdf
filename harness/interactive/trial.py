"""Run every subject with each primitive, alternating, in one Spark session."""

import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pyspark.sql import SparkSession

import subjects
from datagen import Manifest
from harness.clusters import connect
from harness.environment import describe_session
from harness.files import write_json
from harness.interactive.primitives import METHODS, Primitives, Row, has_plan
from harness.trial import alternate


def rows_of(trial: dict[str, Any], name: str, spark: SparkSession) -> Iterator[Row]:
    subject, folder = subjects.load(name), Path(trial["folders"][name]).resolve()
    common = {"subject": name, "cluster": "local", "input_records": Manifest.load(folder).lines}
    if not has_plan(subject):
        yield from ({**common, "method": method, "status": "unsupported"} for method in METHODS)
        return
    primitives = Primitives(spark, subject, folder, trial["partitions"])
    primitives.prepare()
    for repeat, method, measured in alternate(METHODS, trial["repeats"], primitives.measure):
        row = {**common, "method": method, "repeat": repeat, **measured.row}
        print(json.dumps(row), flush=True)
        yield row


def main(trial: dict[str, Any], output: str) -> None:
    manifests = {name: Manifest.load(folder) for name, folder in trial["folders"].items()}
    data = {
        name: {"seed": manifest.seed, "lines": manifest.lines, "sha256": manifest.checksums}
        for name, manifest in manifests.items()
    }
    with connect(**trial["cluster"]) as spark:
        rows = [row for name in manifests for row in rows_of(trial, name, spark)]
        environment = describe_session(trial["cluster"], spark)
    environment |= {"partitions": trial["partitions"], "data": data}
    write_json(output, {"rows": rows, "environment": environment})


if __name__ == "__main__":
    main(**json.loads(sys.argv[1]))
