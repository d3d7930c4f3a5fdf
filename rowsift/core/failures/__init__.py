"""The failure under study. Each kind of failure is a subclass of `ObservedFailure`, in one file."""

from rowsift.core.failures.base import MAX_FAILURES, FailureKind, Identity, ObservedFailure, Outcome
from rowsift.core.failures.crash import ObservedCrash
from rowsift.core.failures.death import ObservedDeath, ObservedHang
from rowsift.core.failures.output import UNKEYED, WrongOutput

__all__ = [
    "MAX_FAILURES",
    "UNKEYED",
    "FailureKind",
    "Identity",
    "ObservedCrash",
    "ObservedDeath",
    "ObservedFailure",
    "ObservedHang",
    "Outcome",
    "WrongOutput",
]
