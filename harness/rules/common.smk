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

SHARES = config["share_sessions"]
SPARK_PROCESS = SharedProcess()
# Holding every core keeps all other jobs from running beside a timed one.
TIMED_THREADS = 1 if SHARES else workflow.cores
if SHARES:
    # Steps take turns in the one process, so Snakemake should give the other cores other work.
    workflow.register_resource("spark", 1)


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


def generator_code(spec):
    return code_of("datagen.dataset", f"datagen.formats.{spec.format}")


def subject_code(*names):
    return code_of(*(f"subjects.{name}" for name in names))


def subject_data_code(wildcards):
    """The code that a subject's data comes from."""
    return subject_code(wildcards.subject) + generator_code(subjects.load(wildcards.subject).data)
