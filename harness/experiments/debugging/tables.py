"""The tables of the headline experiment."""

from collections.abc import Callable
from dataclasses import replace
from math import nan

from harness.experiments.debugging.differences import differences
from harness.methods import PLAIN_JOB, ROLES
from harness.tables import published
from harness.tables.agreement import averaged, mean_over_subjects, paper_per_job, paper_speedup
from harness.tables.inputs import subject_count
from harness.tables.measures import (
    BOTH_WAYS,
    SPEEDUP_FORMS,
    Measure,
    answer_caption,
    cause_finders,
    challengers,
    means_caption,
    medians_caption,
    per_job,
    speedups,
    times,
)
from harness.tables.runs import ANSWER, ANSWER_ALONE, Runs
from harness.tables.statistics import Statistic
from harness.tables.table import (
    TIMES,
    Cell,
    ResultTable,
    TableColumn,
    count,
    mean_ratio,
    ratio,
    seconds,
)
from rowsift.core.text import counted

__all__ = ["differences", "headline", "overheads", "paper", "paper_speedups", "summary"]

_MEAN = "Geometric mean"
_PAPERS_FIRST_RUN = "The paper's first run is taken to last as long as its plain job."


def headline(runs: Runs) -> ResultTable:
    runs = runs.of_the_paper()
    measures: list[Measure] = [
        (count("Records"), lambda _, own: own.records()),
        (TableColumn("Size", " MB"), lambda _, own: _megabytes(own)),
        (TableColumn("Job", " s"), lambda _, own: own.job()),
        *(per_job(method, method, ANSWER) for method in cause_finders(runs)),
        per_job(f"{ROLES.ours} after the first run", ROLES.ours, ANSWER_ALONE),
    ]
    rows = [
        row if row[0] == _MEAN else list(map(_without_interval, row))
        for row in _subject_rows(runs, measures)
    ]
    return ResultTable(
        f"Each method's time to an answer, in runs of the plain job. {answer_caption(runs)}"
        " That can be less than one run, as our reader and shuffle are leaner than PySpark's."
        f" {means_caption(runs)}",
        [TableColumn("Subject"), *(column for column, _ in measures)],
        rows,
    )


def summary(runs: Runs) -> ResultTable:
    runs = runs.of_the_paper()
    has_engine = ROLES.engine in runs.distinct("method")

    def means(figures: Callable[[str, Runs], list[Statistic]]) -> list[Statistic]:
        by_subject = {name: figures(name, own) for name, own in runs.by_name().items()}
        return [
            mean_over_subjects(dict(zip(by_subject, column, strict=True)))
            for column in zip(*by_subject.values(), strict=True)
        ]

    def ours(method: str) -> list[Statistic]:
        return means(
            lambda _, own: [
                *(own.mean_per_job(method, column) for column in (ANSWER, ANSWER_ALONE)),
                *(own.mean_speedup(method, column) for column in (ANSWER, "debug_s")),
                *[own.mean_ratio((method, ANSWER), (ROLES.engine, "capture_s"))] * has_engine,
            ]
        )

    def theirs(time: str) -> list[Statistic]:
        return means(
            lambda name, _: [
                *(paper_per_job(name, time, column) for column in (ANSWER, ANSWER_ALONE)),
                *(
                    paper_per_job(name, "dd_s", column) / paper_per_job(name, time, column)
                    for column in (ANSWER, "debug_s")
                ),
                *[Statistic()] * has_engine,
            ]
        )

    rows: list[list[Cell]] = [[method, *ours(method)] for method in cause_finders(runs)]
    if runs.by_name():  # A run may have only subjects of another suite.
        rows += [["Paper's dd", *theirs("dd_s")], ["Paper's BigSift", *theirs("bigsift_s")]]
    headings = ["Answer / job", "After the first run / job", "Speed-up with first run"]
    headings += ["Speed-up, debug only", *["Answer / our engine"] * has_engine]
    engine = f" Our engine is the job alone, run by {ROLES.engine}." * has_engine
    return ResultTable(
        f"Means over {counted(subject_count(averaged(runs.by_name())), 'subject')}."
        f" {BOTH_WAYS}{engine}"
        f" The paper's rows come from the times of Gulzar et al., SoCC 2017. {_PAPERS_FIRST_RUN}",
        [TableColumn("Method"), *map(mean_ratio, headings)],
        rows,
    )


def paper(runs: Runs) -> ResultTable:
    runs = runs.of_the_paper()
    measures: list[Measure] = [
        *times(ROLES.baseline, *challengers(runs)),
        per_job(f"{ROLES.baseline} / job", ROLES.baseline, "debug_s"),
        (ratio("Paper's dd / job"), lambda name, _: paper_per_job(name, "dd_s", "debug_s")),
    ]
    return ResultTable(
        "Time of the job, and of debugging from the end of the first run to the first cause."
        f" {medians_caption(runs)} {means_caption(runs)} {published.credit()}",
        [TableColumn("Subject"), *(column for column, _ in measures)],
        _subject_rows(runs, measures),
    )


def paper_speedups(runs: Runs) -> ResultTable:
    runs = runs.of_the_paper()

    def beside_the_paper(column: str, ours: Measure) -> list[Measure]:
        form = SPEEDUP_FORMS[column]
        theirs: Measure = ratio(f"Paper, {form}"), lambda name, _: paper_speedup(name, column)
        return [(mean_ratio(form.capitalize()), ours[1]), theirs]

    def measures(method: str) -> list[Measure]:
        pairs = map(beside_the_paper, SPEEDUP_FORMS, speedups(method))
        return [measure for pair in pairs for measure in pair]

    return _by_method(
        runs,
        f"{BOTH_WAYS} Paper is BigSift's published speed-up in the same form. {_PAPERS_FIRST_RUN}"
        f" {means_caption(runs)} {published.credit()}",
        challengers(runs),
        measures,
    )


def overheads(runs: Runs) -> ResultTable:
    runs = runs.of_the_paper()
    medians = {
        "blame_s": TableColumn("Deciding guilt", " s"),
        "failures": count("Failing outputs"),
        "explain_all_s": seconds("Explain all"),
        "probes": count("Probes"),
        "spark_jobs": count("Spark jobs"),
        "traced_records": count("Traced records"),
        "found_records": count("Answer records"),
    }

    def measures(method: str) -> list[Measure]:
        def median(column: str) -> Measure:
            if column == "blame_s" and method != ROLES.ours:  # No other method decides guilt.
                return medians[column], lambda *_: Statistic()
            return medians[column], lambda _, own: own.of(method, column)

        over_engine = (method, "capture_s"), (ROLES.engine, "capture_s")
        return [
            per_job("Capture / job", method, "capture_s"),
            (mean_ratio("Capture / engine"), lambda _, own: own.mean_ratio(*over_engine)),
            per_job("Debug / job", method, "debug_s"),
            per_job("Answer / job", method, ANSWER),
            *(median(column) for column in medians if column in runs.rows),
        ]

    return _by_method(
        runs,
        f"What each method costs. The job is plain PySpark. The engine, {ROLES.engine}, is the same"
        " reader and shuffle with lineage off, so only that column shows what lineage costs. Debug"
        " time, probes and Spark jobs are counted up to the first cause. Explain all is the debug"
        " time for every failing output, which the methods without lineage do not attempt."
        f" {answer_caption(runs)} {means_caption(runs)} {medians_caption(runs)}",
        runs.debuggers(),
        measures,
    )


def _megabytes(runs: Runs) -> Statistic:
    # The first release has only what Spark read, which is up to a buffer more for each partition.
    return runs.of(
        PLAIN_JOB, "stored_bytes" if runs.has("stored_bytes") else "input_bytes"
    ) / Statistic(1e6)


def _without_interval(cell: Cell) -> Cell:
    return replace(cell, low=nan, high=nan) if isinstance(cell, Statistic) else cell


def _subject_rows(runs: Runs, measures: list[Measure]) -> list[list[Cell]]:
    """The paper's subjects, the mean of their ratios, and then any others."""
    values = {
        name: [measure(name, own) for _, measure in measures]
        for name, own in runs.by_name().items()
    }
    means: list[Cell] = [
        mean_over_subjects({name: row[index] for name, row in values.items()})
        if column.unit == TIMES
        else ""
        for index, (column, _) in enumerate(measures)
    ]
    rows: list[list[Cell]] = [[runs.title_of(name), *row] for name, row in values.items()]
    rows.insert(len(averaged(values)), [_MEAN, *means])
    return rows


def _by_method(
    runs: Runs, caption: str, methods: list[str], measures: Callable[[str], list[Measure]]
) -> ResultTable:
    rows: list[list[Cell]] = [
        [method, *row] for method in methods for row in _subject_rows(runs, measures(method))
    ]
    columns = [column for column, _ in measures(ROLES.ours)]
    return ResultTable(caption, [TableColumn("Method"), TableColumn("Subject"), *columns], rows)
