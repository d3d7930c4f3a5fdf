# What every experiment's rules.smk may use.

from typing import NamedTuple

import datagen
import subjects
from harness import aggregate, generation, methods
from harness.launch import SharedProcess, launch, run_module
from harness.sources import code_of, harness_code_of


class ResultOrigin(NamedTuple):
    trials: list[str]
    subjects: list[str]


ORIGINS = {}

SPARK_PROCESS, JUDGES_PROCESS = SharedProcess(), SharedProcess()


wildcard_constraints:
    subject=r"\w+",
    cluster=r"[\w-]+",


def measured(result, trials=(), subjects=()):
    """Say which trial files a result file comes from, and which of the run's subjects it is about.

    A run that names its subjects leaves out the result files that are about none of them.
    """
    ORIGINS[result] = ResultOrigin(list(trials), list(subjects))


def on_spark(cluster, module, log, /, **arguments):
    """Launch a step that connects to this cluster."""
    shared = SPARK_PROCESS if DESIGN.can_share_session(cluster) else None
    launch(module, log, shared, **arguments)


def on_judges_spark(cluster, module, log, /, **arguments):
    """As `on_spark`. Starting a JVM is half of a judge's work, so judges share one at any size."""
    is_local = cluster["master"].startswith("local")
    if is_local and not SHARES:
        launch(module, log, JUDGES_PROCESS, **arguments)
    else:
        on_spark(cluster, module, log, **arguments)


def generator_code(spec):
    return code_of("datagen.dataset", f"datagen.formats.{spec.format}")


def subject_code(*names):
    return code_of(*(f"subjects.{name}" for name in names))


def subject_data_code(wildcards):
    """The code that a subject's data comes from."""
    return subject_code(wildcards.subject) + generator_code(subjects.load(wildcards.subject).data)
