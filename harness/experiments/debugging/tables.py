"""The tables of the headline experiment."""

from dataclasses import replace

from harness.methods import ROLES
from harness.tables import published
from harness.tables.measures import BOTH_WAYS, MEDIANS, Measure, challengers, speedups, times
from harness.tables.runs import Runs, title
from harness.tables.statistics import Statistic, geomean
from harness.tables.table import TIMES, Cell, ResultTable, TableColumn, count, ratio, seconds

_MEAN = "Geometric mean"
_PUBLISHED: Measure = (
    TableColumn("Paper, debug only", TIMES, count=True),  # one decimal at most, as published
    lambda subject, _: published.figure(subject, "speedup"),
)


def headline(runs: Runs) -> ResultTable:
    # The published method stands only beside the paper's figure, in the paper's form.
    methods = [method for method in challengers(runs) if method != ROLES.published]
    medians = [
        (replace(column, ranged=False), fill) for column, fill in times(ROLES.baseline, *methods)
    ]
    return _by_subject(
        runs,
        f"Median times of the job, and of debugging up to the first cause. {BOTH_WAYS}"
        " Paper is BigSift's published speed-up (Gulzar et al., SoCC 2017).",
        [*medians, _PUBLISHED, speedups(ROLES.published)[0], *speedups(*methods)],
    )


def paper(runs: Runs) -> ResultTable:
    return _by_subject(
        runs,
        "Time of the job, and of debugging from the end of the first run to the first cause."
        f" {MEDIANS} {published.credit()}",
        [
            *times(ROLES.baseline, *challengers(runs)),
            (
                ratio(f"{ROLES.baseline} / job"),
                lambda _, own: own.per_job(ROLES.baseline, "debug_s"),
            ),
            (ratio("Paper's dd / job"), _published_dd_per_job),
        ],
    )


def paper_speedups(runs: Runs) -> ResultTable:
    return _by_subject(
        runs,
        f"{BOTH_WAYS} They are ratios of medians. {published.credit()}",
        [_PUBLISHED, *speedups(*challengers(runs))],
    )


def overheads(runs: Runs) -> ResultTable:
    runs = runs.headline()
    shares = {"capture_s": "Capture / job", "debug_s": "Debug / job", "total_s": "Total / job"}
    others = {
        "failures": count("Failing outputs"),
        "explain_all_s": seconds("Explain all"),
        "probes": count("Probes"),
        "spark_jobs": count("Spark jobs"),
        "traced_records": count("Traced records"),
        "found_records": count("Answer records"),
    }
    rows: list[list[Cell]] = []
    for method in runs.debuggers():
        own = {subject: runs.where(subject=subject) for subject in runs.distinct("subject")}
        for subject, its in own.items():
            ratios = [its.per_job(method, column) for column in shares]
            rows.append([method, title(subject), *ratios, *(its.of(method, c) for c in others)])
        means = [geomean([its.per_job(method, c) for its in own.values()]) for c in shares]
        rows.append([method, _MEAN, *means, *[""] * len(others)])
    return ResultTable(
        "What each method costs, against one run of the plain job. Debug time, probes and Spark"
        " jobs are counted up to the first answer; Explain all is the debug time for every failing"
        f" output, which {ROLES.baseline} does not attempt. {MEDIANS}",
        [
            TableColumn("Method"),
            TableColumn("Subject"),
            *map(ratio, shares.values()),
            *others.values(),
        ],
        rows,
    )


def _published_dd_per_job(subject: str, _: Runs) -> Statistic:
    return published.figure(subject, "dd_s") / published.figure(subject, "job_s")


def _by_subject(runs: Runs, caption: str, measures: list[Measure]) -> ResultTable:
    runs = runs.headline()
    values = {
        subject: [measure(subject, runs.where(subject=subject)) for _, measure in measures]
        for subject in runs.distinct("subject")
    }
    means: list[Cell] = [
        geomean([row[index] for row in values.values()]) if column.unit == TIMES else ""
        for index, (column, _) in enumerate(measures)
    ]
    rows: list[list[Cell]] = [[title(subject), *row] for subject, row in values.items()]
    columns = [TableColumn("Subject"), *(column for column, _ in measures)]
    return ResultTable(caption, columns, [*rows, [_MEAN, *means]])
