"""The method `rowsift` on random waves of blocks, until one of them gives a cause."""

from collections.abc import Iterator
from math import ceil

from rowsift.debugger.methods import rowsift
from rowsift.debugger.problem import Problem
from rowsift.debugger.sampling import BlockSampler

SAMPLES = True

_FEWEST_WAVES = 8
_GROWTH = 4


def solve(problem: Problem) -> None:
    results = problem.results
    sampler = BlockSampler(problem, rowsift.solve)
    first = 2 * problem.runner.spark.sparkContext.defaultParallelism
    sampler.run(_waves(first, len(sampler.units), sampler.allowed(problem.options.budget or 1)))
    if results.sampling and not results.explanations and problem.options.budget is None:
        # A failure may need records of several waves, so only the full job can clear the input.
        results.sampling, results.notes = None, []
        results.note("No part of the input gave a cause, so the full job was run.")
        problem.meter.first_run_resumed()
        rowsift.solve(problem)


def _waves(first: int, units: int, allowed: int) -> Iterator[slice]:
    """The blocks of each wave.

    The first waves are small, to catch a fault that is everywhere. Later ones are equal in size, so
    that little is read past the fault.
    """
    start, size, largest = 0, first, max(first, ceil(units / _FEWEST_WAVES))
    while start < allowed:
        yield slice(start, min(start + size, allowed))
        start, size = start + size, min(size * _GROWTH, largest)
