"""Delta debugging with a memo and probes in process: the strongest baseline without lineage."""

from rowsift.debugger.methods.dd import delta_debug
from rowsift.debugger.problem import Problem

_IN_PROCESS_RECORDS = 20_000


def solve(problem: Problem) -> None:
    problem.run()
    fast_probes = problem.backend.in_process_probes(_IN_PROCESS_RECORDS)
    delta_debug(problem, problem.prober(fast_probes, memo=True))
