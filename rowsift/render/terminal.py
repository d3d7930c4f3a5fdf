"""What people see: progress on standard error, and the answer on standard output."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from rich.console import Console
from rich.progress import Progress as Display
from rich.progress import SpinnerColumn, TextColumn, TimeElapsedColumn
from rich.text import Text

from rowsift.core.meter import Progress
from rowsift.core.report import Cause, Failure, Report
from rowsift.core.text import counted
from rowsift.render import wording
from rowsift.render.wording import clipped, inert

_PLAIN_EVERY_SECONDS = 5
_RECORDS_SHOWN = 40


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
    left, probes = counted(progress.candidates, "candidate"), counted(progress.probes, "probe")
    return f"{progress.phase}: {left} left, {probes}"


def show(report: Report, written: list[Path], has_oracle: bool) -> None:
    console = Console(soft_wrap=True)
    for line in _lines(report, written, has_oracle):
        console.print(line)


def _lines(report: Report, written: list[Path], has_oracle: bool) -> Iterator[Text]:
    for cause in report.causes:
        yield from _cause(cause)
        yield Text()
    if report.failures and not report.causes:
        yield from _failure(report.failures[0])
    if report.status in wording.ENDINGS:
        yield Text(wording.ENDINGS[report.status], "bold")
    if not has_oracle and not report.failures and (report.status == "no_fault" or report.sampling):
        yield Text("Only a crash was looked for. Say which outputs are wrong with --faulty.")
    yield from map(Text, wording.remarks(report))
    for path in written:
        yield Text(f"Wrote {inert(str(path))}")
    yield Text(wording.cost(report), "dim")


def _failure(failure: Failure) -> Iterator[Text]:
    kind, (first, *others) = wording.failure_lines(failure)
    yield Text.assemble((f"{kind}: ", "bold red"), first)
    yield from map(Text, others)


def _cause(cause: Cause) -> Iterator[Text]:
    yield from _failure(cause.failure)
    yield Text(wording.heading(cause), "bold")
    for record in wording.culprits_first(cause, _RECORDS_SHOWN):
        role = (f"{record.role} " if record.role else "", "red" * (record.role == "culprit"))
        yield Text.assemble("  ", role, (wording.place(record), "cyan"), "  ", clipped(record.text))
    if cause.size > _RECORDS_SHOWN:
        yield Text(f"  and {cause.size - _RECORDS_SHOWN:,} more")
    if cause.steps:
        yield Text("On the way", "bold")
    for step in cause.steps:
        yield Text(f"  {clipped(step.operator)}", "cyan")
        yield from (Text(f"    {value}") for value in wording.step_values(step))
