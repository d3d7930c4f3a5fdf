"""Find the habits that make a Spark job slow: round trips, blocked pushdown, large closures."""

from rowsift.antipatterns.findings import CodeLine, Finding, LintReport
from rowsift.antipatterns.linting import CLOSURE_BYTES, SAMPLE, TIMEOUT_S, lint

__all__ = ["CLOSURE_BYTES", "SAMPLE", "TIMEOUT_S", "CodeLine", "Finding", "LintReport", "lint"]
