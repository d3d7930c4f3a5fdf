"""Find the few input records that make a PySpark job crash or give a wrong result."""

from rowsift.antipatterns import lint
from rowsift.approx import approximate
from rowsift.core.errors import UsageError
from rowsift.core.report import Cause, Failure, Record, Report
from rowsift.debugger.api import debug
from rowsift.debugger.methods import SAMPLING, SWITCHES
from rowsift.debugger.ready import deviations, duplicates, maximum, minimum, missing
from rowsift.inputs.spec import lines, table

__all__ = [
    "SAMPLING",
    "SWITCHES",
    "Cause",
    "Failure",
    "Record",
    "Report",
    "UsageError",
    "approximate",
    "debug",
    "deviations",
    "duplicates",
    "lines",
    "lint",
    "maximum",
    "minimum",
    "missing",
    "table",
]
