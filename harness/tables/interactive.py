"""The tables of the interactive experiment."""

from collections.abc import Callable

from harness.tables.estimates import Estimate, largest
from harness.tables.runs import Runs, title
from harness.tables.table import Cell, Column, Table, count, ratio, seconds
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


def overheads(runs: Runs, method: str) -> list[Estimate]:
    return [own.per_job(method, "total_s") for own in by_subject(runs).values()]


def interactive(runs: Runs) -> Table:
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
    return Table(
        "The job with each primitive, against plain PySpark. Inspecting follows the job: looking at"
        " the breakpoint, reading the matches or the crashes, or tracing a wrong output back."
        " Records are those looked at, matched, skipped or traced. Times are medians, with the"
        " range over repeats.",
        [
            Column("Primitive"),
            Column("Subject"),
            seconds("Plain job"),
            seconds("With primitive"),
            ratio("Overhead"),
            Column("Inspecting", " s"),
            Column("Forward trace", " s"),
            count("Records"),
        ],
        rows,
    )


def interactive_targets(runs: Runs) -> Table:
    return Table(
        "The job's time with a primitive, over its time on plain PySpark. The targets are set for"
        " the standard size.",
        [Column("Measure"), Column("Target"), ratio("Measured"), Column("Met")],
        [
            at_most(f"{name} / job, worst subject", MOST_OVERHEAD, largest(overheads(runs, method)))
            for method, name in PRIMITIVES.items()
        ],
    )


TABLES: dict[str, Callable[..., Table]] = {
    "interactive": interactive,
    "interactive_targets": interactive_targets,
}
