"""Check the places that a command is to write to, before any work is done."""

import json
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from rowsift.core.errors import UsageError
from rowsift.core.patterns import OUTSIDE_BRACES
from rowsift.inputs.globs import would_read
from rowsift.inputs.spec import Lines, Table
from rowsift.render.files import filter_beside
from rowsift.render.page import SIGNATURE

_REPORT_START = b'{\n  "format": 1,\n  "status": "'


def check_targets(
    inputs: Iterable[Lines | Table],
    report: Path | None,
    page: Path | None = None,
    out: Path | None = None,
    quarantine: Path | None = None,
) -> None:
    """Raise if a target cannot be written, or would replace a file of the user's."""
    if out and out.exists() and (not out.is_dir() or any(out.iterdir())):
        raise UsageError(f"--out needs a new or empty folder, and {out} is neither")
    quarantined = (quarantine, filter_beside(quarantine)) if quarantine else ()
    for path in quarantined:
        if path.exists():
            raise UsageError(f"--quarantine would replace {path}")
    if report and report.is_file() and not _is_report(report):
        raise UsageError(f"--json would replace {report}, which is not a report")
    if page and page.is_file() and not _is_page(page):
        raise UsageError(f"--html would replace {page}, which is not a report")
    targets = [path.resolve() for path in (report, page, out, *quarantined) if path]
    if len(set(targets)) < len(targets):
        raise UsageError("two of the files to write have the same name")
    for file in filter(None, (report, page, quarantine)):
        if file.is_dir() or not file.parent.is_dir():
            raise UsageError(f"{file} is not a place for a file")
    for given in inputs:
        patterns = OUTSIDE_BRACES.split(given.path) if isinstance(given, Lines) else [given.path]
        for target in filter(None, (report, page, out, *quarantined)):
            if any(would_read(pattern, target, target is out) for pattern in patterns):
                raise UsageError(f"writing {target} would change the input {given.path}")


def _is_report(path: Path) -> bool:
    """A record of the user's may begin alike, so the layout must be ours too."""
    with path.open("rb") as file:
        start = file.read(len(_REPORT_START))
        with suppress(ValueError):
            return not start or (start == _REPORT_START and bool(json.loads(start + file.read())))
    return False


def _is_page(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(len(SIGNATURE)) in (b"", SIGNATURE.encode())
