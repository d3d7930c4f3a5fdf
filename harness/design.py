"""Expand the configuration into the data sets to generate and the trials to run."""

from pathlib import Path
from typing import Any, TypedDict

import subjects
from harness.config import Config

HEADLINE_CLUSTER = "local"


class Cluster(TypedDict):
    master: str
    """A Spark master URL, or `standalone` for a master and two workers that we start."""
    settings: dict[str, str]


class Recipe(TypedDict):
    """The arguments of `datagen.generate`."""

    lines: int
    seed: int
    faults: int | None
    position: float | None


class Input(TypedDict):
    folder: str
    scale: float
    sweep: str | None


class WarmUp(TypedDict):
    folder: str
    seconds: float


class Trial(TypedDict):
    """All that is measured in one Spark session. The workflow re-runs it when this changes."""

    subject: str
    cluster_name: str
    cluster: Cluster
    inputs: list[Input]
    warm_up: WarmUp | None
    methods: list[str]
    ablate: bool
    explain_all: bool
    repeats: int
    partitions: int
    timeout_s: float


class Design:
    def __init__(self, config: Config) -> None:
        self._config = config
        self.data_dir = str(Path(config["data_dir"], config["size"]))
        self.experiments = list(config["experiments"])
        self.recipes: dict[tuple[str, str], Recipe] = {}
        """By subject and name of the data set."""
        self.trials = {
            (experiment, subject, cluster): self._trial(experiment, subject, cluster)
            for experiment in self.experiments
            for subject in self.subjects(experiment)
            for cluster in self.clusters(experiment)
        }

    def subjects(self, experiment: str) -> list[str]:
        chosen = self._config.get("subjects", subjects.names())
        wanted = self._config["experiments"][experiment].get("subjects", chosen)
        # A sweep whose own subjects were all left out still runs, so that its figure has data.
        return [name for name in wanted if name in chosen] or chosen[:1]

    def clusters(self, experiment: str) -> list[str]:
        return list(self._config["experiments"][experiment].get("clusters", [HEADLINE_CLUSTER]))

    def cluster(self, name: str) -> Cluster:
        cluster = self._config["clusters"][name]
        settings = {**self._config.get("spark", {}), **cluster.get("spark", {})}
        return Cluster(
            master=cluster["master"],
            settings={key: _spark_text(value) for key, value in settings.items()},
        )

    def folders(self, experiment: str, subject: str) -> list[str]:
        """The data that the subject's trials read, on whichever cluster."""
        trial = self.trials[experiment, subject, self.clusters(experiment)[0]]
        folders = {data["folder"] for data in trial["inputs"]}
        return sorted(folders | {trial["warm_up"]["folder"]} if trial["warm_up"] else folders)

    def _trial(self, name: str, subject: str, cluster: str) -> Trial:
        experiment = self._config["experiments"][name]
        warm_up = None
        if seconds := experiment.get("warm_up_s"):
            warm_up = WarmUp(folder=self._dataset(subject, {"scale": 0}), seconds=seconds)
        return Trial(
            subject=subject,
            cluster_name=cluster,
            cluster=self.cluster(cluster),
            inputs=[
                Input(
                    folder=self._dataset(subject, data),
                    scale=data["scale"],
                    sweep=data.get("sweep"),
                )
                for data in experiment["data"]
            ],
            warm_up=warm_up,
            methods=experiment["methods"],
            ablate=experiment.get("ablate", False),
            explain_all=experiment.get("explain_all", False),
            repeats=experiment.get("repeats", 1),
            partitions=self._config["partitions"],
            timeout_s=self._config["timeout_s"],
        )

    def _dataset(self, subject: str, data: dict[str, Any]) -> str:
        """Register a data set, shared by all the trials that ask for it, and return its folder."""
        name = "-".join(
            f"{key}{data[key]}" for key in ("scale", "faults", "position") if key in data
        )
        lines = round(subjects.load(subject).lines * data["scale"])
        self.recipes[subject, name] = Recipe(
            lines=max(lines, self._config["min_lines"]),
            seed=self._config["seed"],
            faults=data.get("faults"),
            position=data.get("position"),
        )
        return f"{self.data_dir}/{subject}/{name}"


def _spark_text(value: object) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)
