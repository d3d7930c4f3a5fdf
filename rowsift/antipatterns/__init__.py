"""Find the habits that make a Spark job slow: round trips, blocked pushdown, large closures."""

from rowsift.antipatterns.findings import Finding, LintReport, Place
from rowsift.antipatterns.linting import CLOSURE_BYTES, SAMPLE, TIMEOUT_S, lint

__all__ = ["CLOSURE_BYTES", "SAMPLE", "TIMEOUT_S", "Finding", "LintReport", "Place", "lint"]
