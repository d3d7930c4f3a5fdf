"""The tables of the headline experiment."""

from collections.abc import Callable

from harness.tables import published
from harness.tables.estimates import Estimate, geomean
from harness.tables.runs import Runs, title
from harness.tables.table import TIMES, Cell, Column, Table, count, ratio, seconds

# A column, and how to fill it from a subject's name and its runs.
Measure = tuple[Column, Callable[[str, Runs], Estimate]]

MEDIANS = "Times are medians, with the range over repeats; > marks a bound set by a time-out."
BOTH_WAYS = (
    "Speed-ups are over dd. Debug only leaves out the first run of the job, as the paper does;"
    " with first run counts it on both sides."
)
_MEAN = "Geometric mean"
_PUBLISHED: Measure = (
    Column("Paper, debug only", TIMES, count=True),  # one decimal at most, as published
    lambda subject, _: published.figure(subject, "speedup"),
)


def headline(runs: Runs) -> Table:
    return _by_subject(
        runs,
        f"Median times of the job, and of debugging up to the first cause. {BOTH_WAYS}"
        " Paper is BigSift's published speed-up (Gulzar et al., SoCC 2017).",
        [
            (Column("Job", " s"), lambda _, own: own.job()),
            (Column("dd", " s"), lambda _, own: own.of("dd", "debug_s")),
            (Column("rowsift", " s"), lambda _, own: own.of("rowsift", "debug_s")),
            _PUBLISHED,
            speedups("bigsift")[0],
            *speedups("rowsift"),
        ],
    )


def paper(runs: Runs) -> Table:
    return _by_subject(
        runs,
        "Time of the job, and of debugging from the end of the first run to the first cause."
        f" {MEDIANS} {published.credit()}",
        [
            *times("dd", "bigsift", "rowsift"),
            (ratio("dd / job"), lambda _, own: own.per_job("dd", "debug_s")),
            (ratio("Paper's dd / job"), _published_dd_per_job),
        ],
    )


def paper_speedups(runs: Runs) -> Table:
    return _by_subject(
        runs,
        f"{BOTH_WAYS} They are ratios of medians. {published.credit()}",
        [_PUBLISHED, *speedups("bigsift"), *speedups("rowsift")],
    )


def overheads(runs: Runs) -> Table:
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
    return Table(
        "What each method costs, against one run of the plain job. Debug time, probes and Spark"
        " jobs are counted up to the first answer; Explain all is the debug time for every failing"
        f" output, which dd does not attempt. {MEDIANS}",
        [Column("Method"), Column("Subject"), *map(ratio, shares.values()), *others.values()],
        rows,
    )


def times(*methods: str) -> list[Measure]:
    def debug_time(method: str) -> Measure:
        return seconds(method), lambda _, own: own.of(method, "debug_s")

    return [(seconds("Job"), lambda _, own: own.job()), *map(debug_time, methods)]


def speedups(method: str) -> list[Measure]:
    return [
        (ratio(f"{method}, debug only"), lambda _, own: own.speedup(method, "debug_s")),
        (ratio(f"{method}, with first run"), lambda _, own: own.speedup(method, "total_s")),
    ]


def _published_dd_per_job(subject: str, _: Runs) -> Estimate:
    return published.figure(subject, "dd_s") / published.figure(subject, "job_s")


def _by_subject(runs: Runs, caption: str, measures: list[Measure]) -> Table:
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
    columns = [Column("Subject"), *(column for column, _ in measures)]
    return Table(caption, columns, [*rows, [_MEAN, *means]])
