"""BigSift on one random sample of the blocks."""

from rowsift.debugger.methods import bigsift
from rowsift.debugger.problem import Problem
from rowsift.debugger.sampling import BlockSampler

SAMPLES = True

_FRACTION = 0.1


def solve(problem: Problem) -> None:
    sampler = BlockSampler(problem, bigsift.solve)
    sampler.run(iter([slice(0, sampler.allowed(problem.options.budget or _FRACTION))]))
