"""Breakpoints, watchpoints, crash culprits and traces of single records, for RDD jobs."""

from rowsift.interactive.breakpoint import Breakpoint
from rowsift.interactive.crash_policy import SKIP
from rowsift.interactive.crashes import Crash, Crashes, JobCrashed
from rowsift.interactive.excerpts import Excerpt
from rowsift.interactive.operators import Operator
from rowsift.interactive.session import Session
from rowsift.interactive.views import Records, Trace, TraceStep
from rowsift.interactive.watchpoint import Watchpoint

__all__ = [
    "SKIP",
    "Breakpoint",
    "Crash",
    "Crashes",
    "Excerpt",
    "JobCrashed",
    "Operator",
    "Records",
    "Session",
    "Trace",
    "TraceStep",
    "Watchpoint",
]
