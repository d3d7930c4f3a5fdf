"""The tables of the interactive experiment."""

from harness.tables.runs import Runs, title
from harness.tables.statistics import Statistic, largest
from harness.tables.table import Cell, ResultTable, TableColumn, count, ratio, seconds
from harness.tables.targets import at_most

MOST_OVERHEAD = 1.3
PRIMITIVES = {
    "breakpoint": "Breakpoint",
    "watchpoint": "Watchpoint",
    "crash": "Crash culprit",
    "trace": "Trace",
}


def by_subject(runs: Runs) -> dict[str, Runs]:
    return {title(name): runs.where(subject=name) for name in runs.distinct("subject")}


def overheads(runs: Runs, method: str) -> list[Statistic]:
    return [own.per_job(method, "total_s") for own in by_subject(runs).values()]


def interactive(runs: Runs) -> ResultTable:
    rows: list[list[Cell]] = [
        [
            name,
            subject,
            own.job(),
            own.of(method, "total_s"),
            own.per_job(method, "total_s"),
            *(own.of(method, column) for column in ("inspect_s", "forward_s", "records")),
        ]
        for method, name in PRIMITIVES.items()
        for subject, own in by_subject(runs).items()
    ]
    return ResultTable(
        "The job with each primitive, against plain PySpark. Inspecting follows the job: looking at"
        " the breakpoint, reading the matches or the crashes, or tracing a wrong output back."
        " Records are those looked at, matched, skipped or traced. Times are medians, with the"
        " range over repeats.",
        [
            TableColumn("Primitive"),
            TableColumn("Subject"),
            seconds("Plain job"),
            seconds("With primitive"),
            ratio("Overhead"),
            TableColumn("Inspecting", " s"),
            TableColumn("Forward trace", " s"),
            count("Records"),
        ],
        rows,
    )


def interactive_targets(runs: Runs) -> ResultTable:
    return ResultTable(
        "The job's time with a primitive, over its time on plain PySpark. The targets are set for"
        " the standard size.",
        [TableColumn("Measure"), TableColumn("Target"), ratio("Measured"), TableColumn("Met")],
        [
            at_most(f"{name} / job, worst subject", MOST_OVERHEAD, largest(overheads(runs, method)))
            for method, name in PRIMITIVES.items()
        ],
    )
