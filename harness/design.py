"""Expand the configuration into the data sets to generate and the trials to run."""

from pathlib import Path
from typing import Any, TypedDict

import subjects
from harness import generation
from harness.config import Config, ConfigError
from harness.methods import ROLES, stops_at_first_cause
from harness.timing import LONG_RUN_S
from rowsift import SAMPLING

HEADLINE_CLUSTER = "local"
_OF_DATA = "scale", "faults", "position", "cause_size"


class Cluster(TypedDict):
    """Where a Spark session runs, and with which settings."""

    master: str
    """A Spark master URL, or `standalone` for a master and two workers that we start."""
    settings: dict[str, str]


class Recipe(TypedDict):
    """The arguments of `datagen.generate`."""

    lines: int
    seed: int
    faults: int | None
    position: float | None
    cause_size: int | None


class TrialInput(TypedDict):
    """A generated data set for each repeat, and their labels in the result file."""

    folders: list[str]
    label: str
    """Its settings, which tell it from the subject's other inputs."""
    scale: float | None
    sweep: str | None


class WarmUp(TypedDict):
    """A small input on which each method runs untimed, for at most `seconds`."""

    folder: str
    seconds: float


class Trial(TypedDict):
    """All that is measured in one Spark session. The workflow re-runs it when this changes."""

    subject: str
    cluster_name: str
    cluster: Cluster
    inputs: list[TrialInput]
    warm_up: WarmUp | None
    methods: list[str]
    ablate: bool
    explain_all: list[str]
    """The methods that go on until every failing output has a cause."""
    partitions: int
    timeout_s: float
    baseline_timeout_s: float | None
    """If set, the limit on every method but ours."""
    long_run_s: float
    """A method whose run takes longer gets no further repeat."""


class StudyDesign:
    """The subjects and clusters of a run, and the trials of each comparison of methods."""

    def __init__(self, config: Config) -> None:
        self._config = config
        self.data_dir = str(Path(config["data_dir"], config["size"]))
        self.has_chosen_subjects = "subjects" in config
        asked = config.get("subjects") or subjects.names()
        unloadable = subjects.malformed(asked)
        problems = {name: unloadable.get(name) or self._problem_with_data(name) for name in asked}
        self.malformed = {name: problem for name, problem in problems.items() if problem}
        """What is wrong with each subject that is left out: it does not load, or make its data."""
        self._stand_ins: dict[str, str] = {}
        self._usable = {name: subjects.find(name) for name in asked if name not in self.malformed}
        if not self._usable:
            raise ConfigError("subjects", "; ".join(self.malformed.values()))
        self.all_subjects = self._in_suite(subjects.CLASSIC)
        """The jobs on one RDD of lines, which every technique can take."""
        self.experiments = list(config["experiments"])
        for experiment in self.experiments:
            self._check_cause_size(experiment)
        self.recipes: dict[tuple[str, str], Recipe] = {}
        """By subject and name of the data set."""
        self.trials = {
            (experiment, subject, cluster): self._trial(experiment, subject, cluster)
            for experiment in self.experiments
            for subject in self.subjects(experiment)
            for cluster in self.clusters(experiment)
        }

    def notices(self) -> list[str]:
        """What is left out for being malformed, and what runs in its place."""
        left_out = [f"Left out: {problem}" for problem in self.malformed.values()]
        return [*left_out, *self._stand_ins.values()]

    def among(self, wanted: list[str]) -> list[str]:
        """Those of an experiment's own subjects that this run has."""
        return [name for name in wanted if name in self._usable]

    def own_subjects(self, experiment: str) -> list[str]:
        return self.among(self._wanted(experiment))

    def subjects(self, experiment: str) -> list[str]:
        if self._config["experiments"][experiment].get("subjects"):
            return self.subjects_or_first(experiment, self._wanted(experiment))
        return self._wanted(experiment)

    def subjects_or_first(self, experiment: str, wanted: list[str]) -> list[str]:
        """The subjects that it runs on. One that is asked for without its own takes the first."""
        if own := self.among(wanted):
            return own
        first = [*self.all_subjects, *self._usable][0]
        if lost := ", ".join(name for name in wanted if name in self.malformed):
            notice = f"Replaced: any run of {experiment} measures {first} in place of {lost}"
            self._stand_ins[experiment] = notice
        return [first]

    def clusters(self, experiment: str) -> list[str]:
        return list(self._config["experiments"][experiment].get("clusters", [HEADLINE_CLUSTER]))

    def cluster(self, name: str, spark: dict[str, Any] | None = None) -> Cluster:
        """`spark` has an experiment's own settings, which override only the shared ones."""
        cluster = self._config["clusters"][name]
        settings = {**self._config.get("spark", {}), **(spark or {}), **cluster.get("spark", {})}
        return Cluster(
            master=cluster["master"],
            settings={key: _spark_text(value) for key, value in settings.items()},
        )

    def can_share_session(self, cluster: Cluster) -> bool:
        """Whether a step on this cluster may use the JVM that earlier steps started."""

        def of_driver(settings: dict[str, Any]) -> dict[str, str]:
            return {k: _spark_text(v) for k, v in settings.items() if k.startswith("spark.driver.")}

        return (
            self._config["share_sessions"]
            and cluster["master"].startswith(("local", "standalone"))
            and of_driver(cluster["settings"]) == of_driver(self._config.get("spark", {}))
        )

    def folders(self, experiment: str, subject: str) -> list[str]:
        """The data that the subject's trials read, on whichever cluster."""
        trial = self.trials[experiment, subject, self.clusters(experiment)[0]]
        folders = {folder for data in trial["inputs"] for folder in data["folders"]}
        return sorted(folders | {trial["warm_up"]["folder"]} if trial["warm_up"] else folders)

    def _wanted(self, experiment: str) -> list[str]:
        settings = self._config["experiments"][experiment]
        return list(settings.get("subjects", self._in_suite(_suite_of(settings))))

    def _in_suite(self, suite: str) -> list[str]:
        return [name for name, subject in self._usable.items() if subject.suite == suite]

    def _check_cause_size(self, experiment: str) -> None:
        inputs, own = self._config["experiments"][experiment]["data"], self.own_subjects(experiment)
        is_set = own and any("cause_size" in data for data in inputs)
        if is_set and not any(_has_cause_size(self._usable[name]) for name in own):
            raise ConfigError("cause_size", f"no subject of {experiment} has a size to set")

    def _problem_with_data(self, subject: str) -> str | None:
        """Found before any step is planned, since a step that fails stops all that read from it."""
        program = subjects.find(subject)
        own = [
            each
            for each in self._config["experiments"].values()
            if subject in each.get("subjects", [subject] * (_suite_of(each) == program.suite))
        ]
        inputs = [data for each in own for data in _inputs_of(program, each)] or [{"scale": 1}]
        sizes = [(self._lines(subject, d), d.get("faults"), d.get("cause_size")) for d in inputs]
        seed = self._config["seed"]
        try:
            for lines, faults, size in dict.fromkeys(sizes):
                generation.try_out(program, lines=lines, seed=seed, faults=faults, cause_size=size)
        except subjects.MalformedSubject as error:
            return str(error)
        return None

    def _lines(self, subject: str, data: dict[str, Any]) -> int:
        lines: int = round(subjects.find(subject).lines * data.get("scale", 1))
        return max(lines, int(self._config["min_lines"]))

    def _trial(self, name: str, subject: str, cluster: str) -> Trial:
        experiment = self._config["experiments"][name]
        first = self._config["seed"]
        seeds = experiment.get("seeds") or range(first, first + experiment.get("repeats", 1))
        program, methods = self._usable[subject], experiment["methods"]
        if isinstance(program, subjects.Pipeline) and program.reads_tables:
            methods = [m for m in methods if m not in (ROLES.tracer, *SAMPLING)]  # They need RDDs.
        if experiment.get("baseline_timeout_s"):  # A baseline's limit depends on our method's time.
            methods = sorted(methods, key=lambda method: method not in ("original", ROLES.ours))
        warm_up = None
        if seconds := experiment.get("warm_up_s"):
            warm_up = WarmUp(folder=self._dataset(subject, {"scale": 0}, first), seconds=seconds)
        return Trial(
            subject=subject,
            cluster_name=cluster,
            cluster=self.cluster(cluster),
            inputs=[
                TrialInput(
                    folders=[self._dataset(subject, data, seed) for seed in seeds],
                    label=", ".join(f"{key} {data[key]}" for key in _OF_DATA if key in data),
                    scale=data.get("scale"),
                    sweep=data.get("sweep"),
                )
                for data in _inputs_of(program, experiment)
            ],
            warm_up=warm_up,
            methods=methods,
            ablate=experiment.get("ablate", False),
            explain_all=[
                method
                for method in methods
                if experiment.get("explain_all") and not stops_at_first_cause(method)
            ],
            partitions=self._config["partitions"],
            timeout_s=experiment.get("timeout_s", self._config["timeout_s"]),
            baseline_timeout_s=experiment.get("baseline_timeout_s"),
            long_run_s=experiment.get("long_run_s", LONG_RUN_S),
        )

    def _dataset(self, subject: str, data: dict[str, Any], seed: int) -> str:
        """Register a data set, shared by all the trials that ask for it, and return its folder."""
        if self._usable[subject].data is None:  # Files of your own are the same in every run.
            data, seed = {"scale": 1}, self._config["seed"]
        name = "-".join(f"{key}{data[key]}" for key in _OF_DATA if key in data)
        name += "" if seed == self._config["seed"] else f"-seed{seed}"
        self.recipes[subject, name] = Recipe(
            lines=self._lines(subject, data),
            seed=seed,
            faults=data.get("faults"),
            position=data.get("position"),
            cause_size=data.get("cause_size"),
        )
        return f"{self.data_dir}/{subject}/{name}"


def _has_cause_size(subject: subjects.Subject | subjects.Pipeline) -> bool:
    return bool(subject.data and subject.data.cause_size)


def _inputs_of(
    subject: subjects.Subject | subjects.Pipeline, experiment: dict[str, Any]
) -> list[dict[str, Any]]:
    """Each once, since a subject whose fault has no size to set ignores `cause_size`."""
    if subject.data is None:  # Files of your own have no settings.
        return [{}]
    ignored = () if _has_cause_size(subject) else ("cause_size",)
    inputs = [{k: v for k, v in data.items() if k not in ignored} for data in experiment["data"]]
    return [data for place, data in enumerate(inputs) if data not in inputs[:place]]


def _suite_of(experiment: dict[str, Any]) -> str:
    return str(experiment.get("suite", subjects.CLASSIC))


def _spark_text(value: object) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)
