"""The answer when the job dies on a file that cannot be read, before any record is at fault."""

from dataclasses import replace

from rowsift.core.report import Cause, Failure, Record, Report
from rowsift.inputs.unreadable import UnreadableFiles


def blaming_files(report: Report, error: UnreadableFiles) -> Report:
    """Each file is a cause of its own: one record without a line."""
    causes = [
        Cause(
            Failure("crash", f"a file cannot be read: {reason}", None),
            minimal=True,
            records=[Record(error.name, path, None, reason, None, "culprit")],
            size=1,
        )
        for path, reason in error.reasons.items()
    ]
    note = "No record was searched. Mend or move what cannot be read, and debug again."
    return replace(
        report,
        status="found",
        failures=[cause.failure for cause in causes],
        causes=causes,
        notes=[*report.notes, note],
    )
