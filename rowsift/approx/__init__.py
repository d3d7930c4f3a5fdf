"""Approximate jobs: sample records, drop blocks or use a cheaper function, with error bounds."""

from rowsift.approx.api import approximate
from rowsift.approx.request import AGGREGATES
from rowsift.approx.result import Approximation, Estimate

__all__ = ["AGGREGATES", "Approximation", "Estimate", "approximate"]
