# Which files each rule reads.

import datagen
import subjects
from harness import aggregate
from harness.environment import write_environment
from harness.launch import launch
from harness.report import FigureCaption, TableCaption
from harness.sources import harness_sources, library_sources, measurement_sources, subject_sources

TRIAL = f"{RESULTS}/trials/{{experiment}}/{{subject}}/{{cluster}}.json"
JUDGED = f"{RESULTS}/judged/{{experiment}}/{{subject}}.json"
TPCH_TRIAL = f"{RESULTS}/trials/tpch/local.json"
TPCH_JUDGED = f"{RESULTS}/judged/tpch.json"

# For each table and each figure, the result files that it is made from.
TABLE_SOURCES, FIGURE_SOURCES = {}, {}
# And the target that it belongs to.
TABLE_TARGETS, FIGURE_TARGETS = {}, {}
TABLE_FILES = [f"{RESULTS}/tables/{{name}}.{suffix}" for suffix in ("csv", "md", "tex")]
FIGURE_FILES = [f"{FIGURES}/{{name}}.{suffix}" for suffix in ("pdf", "png")]
# By target: its tables and figures, and its result files.
PRESENTED, MEASURED = {}, {}
# The files that hold the environment of a measurement.
TRIAL_FILES = [TRIAL.format(experiment=e, subject=s, cluster=c) for e, s, c in DESIGN.trials]


def experiment(target, tables, figures, trials=()):
    """Make a target of some tables and figures, each given with the result files that it reads."""
    TABLE_SOURCES.update(tables)
    FIGURE_SOURCES.update(figures)
    TABLE_TARGETS.update(dict.fromkeys(tables, target))
    FIGURE_TARGETS.update(dict.fromkeys(figures, target))
    TRIAL_FILES.extend(trials)
    PRESENTED[target] = expand(TABLE_FILES, name=tables) + expand(FIGURE_FILES, name=figures)
    names = {name for names in [*tables.values(), *figures.values()] for name in names}
    MEASURED[target] = [f"{RESULTS}/{name}.csv" for name in sorted(names)]


def reported(file, targets, kind):
    """Mark a table or a figure for `snakemake --report`."""
    return report(
        file,
        caption="../report/caption.rst",
        category=lambda wildcards: targets[wildcards.name],
        labels={"name": "{name}", "kind": kind},
    )


def trial_of(wildcards):
    return DESIGN.trials[wildcards.experiment, wildcards.subject, wildcards.cluster]


def data_of(wildcards):
    return DESIGN.folders(wildcards.experiment, wildcards.subject)


def trial_files(experiment, subject):
    clusters = DESIGN.clusters(experiment)
    return expand(TRIAL, experiment=experiment, subject=subject, cluster=clusters)


def judged_files(experiment):
    return expand(JUDGED, experiment=experiment, subject=DESIGN.subjects(experiment))


def judged_for(target):
    """The measurements behind a target. The headline file also lists the other clusters."""
    names = {Path(file).stem for file in measured_for(target)}
    names |= {"clusters"} if "debugging" in names else set()
    files = [file for name in DESIGN.experiments if name in names for file in judged_files(name)]
    return [*files, TPCH_JUDGED] if "tpch" in names else files


def measured_for(target):
    targets = MEASURED if target == "all" else [target]
    return sorted({file for name in targets for file in MEASURED[name]})


def presented_for(target):
    if target != "all":
        return PRESENTED[target]
    files = [file for files in PRESENTED.values() for file in files]
    return [*files, f"{RESULTS}/environment.json"]


def tpch_sources(*modules):
    return harness_sources(*(f"tpch/{module}" for module in ("queries", *modules)))
