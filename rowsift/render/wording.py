"""The words that the terminal and the page share. Users' text always goes through `inert`."""

import re
from collections.abc import Iterator

from rowsift.core.report import Cause, Failure, Record, Report, StepValues
from rowsift.core.text import counted, short_path

_TEXT_SHOWN = 400
# Controls, and the marks that reorder or break a line.
_UNSAFE = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")

ENDINGS = {
    "no_fault": "Nothing fails.",
    "unexplained": "No sure answer: no few records explain the failure.",
    "flaky": "No sure answer: the failure is flaky.",
    "partial": "No sure answer: stopped early.",
}


def inert(text: str) -> str:
    """Text that cannot move the cursor, set a colour or fake a line."""
    return _UNSAFE.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def clipped(text: str) -> str:
    return inert(text[:_TEXT_SHOWN]) + "..." * (len(text) > _TEXT_SHOWN)


def failure_lines(failure: Failure) -> tuple[str, list[str]]:
    """What kind of failure it is, and its description."""
    if failure.kind == "crash":
        summary = failure.summary.removeprefix("Hang: ")
        kind = "Crash" if summary == failure.summary else "Hang"
        return kind, [inert(line) for line in summary.split("\n")]
    return "Wrong output", [inert(failure.summary)]


def heading(cause: Cause) -> str:
    is_file = any(record.line is None for record in cause.records)
    records = counted(cause.size, "file" if is_file else "record")
    if not cause.minimal:
        return f"Smallest failing set so far, not minimal: {records}"
    return ("Cured by taking out " if cause.by_removal else "Caused by ") + records


def culprits_first(cause: Cause, limit: int) -> list[Record]:
    return sorted(cause.records, key=lambda record: record.role != "culprit")[:limit]


def place(record: Record) -> str:
    where = short_path(record.file) if record.file else record.input
    return inert(where if record.line is None else f"{where}:{record.line}")


def step_values(step: StepValues) -> list[str]:
    values = ["crashes"] if step.crashed else step.values + ["..."] * step.more
    return [clipped(value) for value in values] or ["nothing"]


def remarks(report: Report) -> Iterator[str]:
    explained = {cause.failure.summary for cause in report.causes}
    others = sum(failure.summary not in explained for failure in report.failures)
    if report.status == "found" and others:
        yield f"{counted(others, 'other failing output')} left; --all explains them too."
    yield from map(inert, report.notes)


def cost(report: Report) -> str:
    total = report.total
    work = f"{counted(total.probes, 'probe')}, {counted(total.spark_jobs, 'Spark job')}"
    first = "Sampled runs" if report.sampling else "First run"
    return f"{first} {report.capture_seconds:.1f} s, debugging {total.seconds:.1f} s ({work})."
