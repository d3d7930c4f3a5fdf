"""What people see: progress on standard error, and the answer on standard output."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from rich.console import Console
from rich.progress import Progress as Display
from rich.progress import SpinnerColumn, TextColumn, TimeElapsedColumn
from rich.text import Text

from rowsift.ledger import Progress
from rowsift.report import Cause, Record, Report

_PLAIN_EVERY_SECONDS = 5
_RECORDS_SHOWN = 40
_TEXT_SHOWN = 400
# Controls, and the marks that reorder or break a line.
_UNSAFE = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")

_ENDINGS = {
    "no_fault": "Nothing fails.",
    "unexplained": "No sure answer: no few records explain the failure.",
    "flaky": "No sure answer: the failure is flaky.",
    "partial": "No sure answer: stopped early.",
}


def inert(text: str) -> str:
    """Text that cannot move the cursor, set a colour or fake a line."""
    return _UNSAFE.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


@contextmanager
def watching() -> Iterator[Callable[[Progress], None]]:
    console = Console(stderr=True)
    if console.is_terminal:
        columns = SpinnerColumn(), TextColumn("{task.description}"), TimeElapsedColumn()
        with Display(*columns, console=console, transient=True) as display:
            task = display.add_task("starting Spark")
            yield lambda progress: display.update(task, description=_state(progress))
        return
    last = Progress("", None, 0, 0.0)

    def log(progress: Progress) -> None:
        nonlocal last
        if progress.phase != last.phase or progress.seconds - last.seconds > _PLAIN_EVERY_SECONDS:
            console.out(f"[{progress.seconds:6.1f} s] {_state(progress)}", highlight=False)
            last = progress

    yield log


def _state(progress: Progress) -> str:
    if progress.candidates is None:
        return progress.phase
    left, probes = _count(progress.candidates, "candidate"), _count(progress.probes, "probe")
    return f"{progress.phase}: {left} left, {probes}"


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}" + "s" * (number != 1)


def show(report: Report, written: list[Path], has_oracle: bool) -> None:
    console = Console(soft_wrap=True)
    for line in _lines(report, written, has_oracle):
        console.print(line)


def _lines(report: Report, written: list[Path], has_oracle: bool) -> Iterator[Text]:
    for cause in report.causes:
        yield from _cause(cause)
        yield Text()
    if report.failures and not report.causes:
        yield from _failure(report.failures[0].kind, report.failures[0].summary)
    if report.status in _ENDINGS:
        yield Text(_ENDINGS[report.status], "bold")
    elif (others := len(report.failures) - len(report.causes)) > 0:
        yield Text(f"{_count(others, 'other failing output')} left; --all explains them too.")
    if report.status == "no_fault" and not has_oracle:
        yield Text("Only a crash was looked for. Say which outputs are wrong with --faulty.")
    for note in report.notes:
        yield Text(inert(note))
    for path in written:
        yield Text(f"Wrote {inert(str(path))}")
    total = report.total
    cost = f"{_count(total.probes, 'probe')}, {_count(total.spark_jobs, 'Spark job')}"
    times = f"First run {report.capture_seconds:.1f} s, debugging {total.seconds:.1f} s"
    yield Text(f"{times} ({cost}).", "dim")


def _failure(kind: str, summary: str) -> Iterator[Text]:
    first, *others = summary.split("\n") if kind == "crash" else [summary]
    yield Text.assemble(
        ("Crash: " if kind == "crash" else "Wrong output: ", "bold red"), inert(first)
    )
    yield from (Text(inert(line)) for line in others)


def _cause(cause: Cause) -> Iterator[Text]:
    yield from _failure(cause.failure.kind, cause.failure.summary)
    records = _count(cause.size, "record")
    if not cause.minimal:
        yield Text(f"Smallest failing set so far, not minimal: {records}", "bold")
    else:
        yield Text(("Cured by taking out " if cause.by_removal else "Caused by ") + records, "bold")
    for record in sorted(cause.records, key=lambda r: r.role != "culprit")[:_RECORDS_SHOWN]:
        role = (f"{record.role} " if record.role else "", "red" * (record.role == "culprit"))
        text = record.text[:_TEXT_SHOWN] + "..." * (len(record.text) > _TEXT_SHOWN)
        yield Text.assemble("  ", role, (inert(_place(record)), "cyan"), "  ", inert(text))
    if cause.size > _RECORDS_SHOWN:
        yield Text(f"  and {cause.size - _RECORDS_SHOWN:,} more")
    if cause.steps:
        yield Text("On the way", "bold")
    for step in cause.steps:
        yield Text(f"  {inert(step.operator[:_TEXT_SHOWN])}", "cyan")
        values = ["crashes"] if step.crashed else step.values + ["..."] * step.more
        yield from (Text(f"    {inert(value[:_TEXT_SHOWN])}") for value in values or ["nothing"])


def _place(record: Record) -> str:
    file = Path(record.file or record.input)
    name = file.relative_to(Path.cwd()) if file.is_relative_to(Path.cwd()) else record.file
    return f"{name or record.input}:{record.line}"
