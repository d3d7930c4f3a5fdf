"""Find the few input records that make a PySpark job crash or give a wrong result."""

from rowsift.antipatterns import lint
from rowsift.api import debug
from rowsift.approx import approximate
from rowsift.errors import UsageError
from rowsift.inputs.spec import lines, table
from rowsift.methods import SAMPLING, SWITCHES
from rowsift.oracles.ready import deviations, duplicates, maximum, minimum, missing
from rowsift.report import Cause, Failure, Record, Report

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
