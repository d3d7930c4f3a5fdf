"""Gather the environments of trials into `environment.json`, with a commit for each experiment."""

import json
from collections.abc import Iterable, Mapping
from pathlib import Path
from statistics import mode
from typing import Any

from harness import catalog
from harness.environment import describe_moment
from harness.files import read_json, write_json

_SHARED = ("commit", "cpu", "cores", "memory_gb", "system", "python", "java", "packages")


def write_record(result: str, trial_files: Iterable[str], output: str) -> None:
    """What one result file was measured on. One without trials has just been computed."""
    trials = {
        "/".join(Path(file).with_suffix("").parts[-3:]): read_json(file)["environment"]
        for file in trial_files
    }
    latest = _latest(trials.values()) if trials else describe_moment()
    experiment = catalog.result_owners()[result]
    write_json(output, {"experiment": experiment, **latest, "trials": trials})


def merged(record_files: Iterable[str | Path], earlier: Mapping[str, Any] = {}) -> dict[str, Any]:
    """An environment file with the records' experiments, and the other experiments of `earlier`.

    What most trials share comes first. A trial that differs, as in a resumed run, says so.
    """
    records = [read_json(file) for file in record_files]
    renewed = {record["experiment"] for record in records}
    shared = {key: earlier[key] for key in _SHARED if key in earlier}
    trials = {
        name: shared | trial
        for name, trial in earlier.get("trials", {}).items()
        if _experiment_of(name) not in renewed
    }
    moments = dict(earlier.get("experiments", {}))
    for name in {_experiment_of(trial) for trial in trials} - moments.keys():
        moments[name] = _latest(own for key, own in trials.items() if _experiment_of(key) == name)
    for name in renewed:
        moments[name] = _latest(record for record in records if record["experiment"] == name)
    for record in records:
        trials |= record["trials"]

    shared = {
        key: json.loads(mode(values))
        for key in _SHARED
        if (values := [json.dumps(trial[key]) for trial in trials.values() if key in trial])
    }
    differences = {
        name: {key: value for key, value in trial.items() if (key, value) not in shared.items()}
        for name, trial in trials.items()
    }
    return {**shared, "experiments": dict(sorted(moments.items())), "trials": differences}


def _latest(environments: Iterable[Mapping[str, Any]]) -> dict[str, Any]:
    last = max(environments, key=lambda environment: environment["finished"])
    return {"commit": last["commit"], "finished": last["finished"]}


def _experiment_of(trial: str) -> str:
    """A trial's name begins with that of its experiment, or of its result file."""
    first = trial.removeprefix("trials/").partition("/")[0]
    return catalog.result_owners().get(first, first)
