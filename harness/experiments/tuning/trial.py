"""What the three experiments share: their settings, their command line and their result files."""

import json
import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypedDict

from harness.experiments.tuning.data import MANIFEST
from harness.files import read_json, write_json

if TYPE_CHECKING:
    from harness.design import Cluster


class TuningTrial(TypedDict):
    """The settings of one tuning experiment's Spark session."""

    folder: str
    cluster_name: str
    cluster: "Cluster"
    repeats: int
    timeout_s: float
    settings: dict[str, Any]
    """The experiment's own block of the configuration."""


TuningResult = tuple[list[dict[str, Any]], dict[str, Any]]
"""The rows, and the description of the session."""


def main(experiment: Callable[[TuningTrial, Path], TuningResult]) -> None:
    arguments = json.loads(sys.argv[1])
    trial: TuningTrial = arguments["trial"]
    folder = Path(trial["folder"]).resolve()
    rows, environment = experiment(trial, folder)
    write_json(
        arguments["output"],
        {
            "rows": [{**row, "cluster": trial["cluster_name"]} for row in rows],
            "environment": {**environment, "data": read_json(folder / MANIFEST)},
        },
    )
