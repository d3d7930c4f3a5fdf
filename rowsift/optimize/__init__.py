"""Rewrite a workflow of RDD jobs into fewer and cheaper ones, by cost, as Stubby does."""

from rowsift.optimize.api import Optimized, optimize
from rowsift.optimize.cost import Machine
from rowsift.optimize.search import Decision
from rowsift.optimize.workflow import Job, Workflow

__all__ = ["Decision", "Job", "Machine", "Optimized", "Workflow", "optimize"]
