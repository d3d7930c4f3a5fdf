"""The default method: block lineage, a search inside the failing group, one job to confirm."""

from collections.abc import Iterator
from dataclasses import replace

from rowsift.core.backend import FastProbes, Granularity
from rowsift.core.candidates import CandidateSet
from rowsift.core.failures import ObservedFailure
from rowsift.debugger.cause_search import CauseSearch
from rowsift.debugger.confirmation import Confirmation
from rowsift.debugger.prober import Prober
from rowsift.debugger.problem import Problem
from rowsift.inputs.source import SMALL

SWITCHES = (
    "block_lineage",
    "direct_reads",
    "narrowing",
    "ranking",
    "bisection",
    "memo",
    "in_process",
)
BLAMES = True


def solve(problem: Problem) -> None:
    backend, results, uses = problem.backend, problem.results, problem.options.uses
    problem.run(Granularity(not uses("block_lineage"), uses("narrowing")))
    if not results.failures:
        return
    results.failures = backend.easiest_first(results.failures)
    _explain(problem, backend.in_process_probes(SMALL))
    is_flaky = not results.explanations and results.verdicts[0] == "flaky"
    if is_flaky and backend.has_lineage() and not _repeats_without_lineage(problem):
        results.note("The failure appeared only in the first run.")


def _repeats_without_lineage(problem: Problem) -> bool:
    """Run the plain job after a crash that did not repeat, and explain its crash if that differs.

    A capture combines in another order than Spark does, so a crash may surface elsewhere.
    """
    results = problem.results
    captured = results.failures
    if not captured[0].is_crash:
        return True
    problem.run()
    if not results.failures or results.failures[0].identity == captured[0].identity:
        repeats, results.failures = bool(results.failures), captured
        return repeats
    results.verdicts.clear()
    _explain(problem, None)
    return True


def _explain(problem: Problem, fast_probes: FastProbes | None) -> None:
    prober = problem.prober(fast_probes, problem.options.uses("memo"), survey=True)
    confirmation = Confirmation(problem, prober)
    for failure in problem.to_explain(problem.results.failures):
        search = CauseSearch(problem, prober, failure, confirmation)
        search.solve(_candidate_sets(problem, prober, failure))
    confirmation.finish()


def _candidate_sets(
    problem: Problem, prober: Prober, failure: ObservedFailure
) -> Iterator[CandidateSet]:
    """What the backend traces, and then the whole input."""
    problem.meter.enter("trace")
    earlier = next(problem.earlier_causes(failure, prober), None)
    for candidates in problem.backend.trace(failure):
        if earlier is not None and not earlier - candidates.records:
            # An earlier cause goes first: its confirmation on Spark may serve this failure too.
            candidates = replace(candidates, ranked=[list(earlier), *candidates.ranked])
        yield candidates
        problem.meter.enter("trace")
    yield CandidateSet(problem.everything, complete=True, stands_for_input=True)
