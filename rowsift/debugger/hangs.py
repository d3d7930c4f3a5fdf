"""Tell a hang from a slow job: it is one only if a few records hang by themselves."""

from contextlib import suppress

from rowsift.core.errors import Impatient
from rowsift.core.failures import ObservedFailure, ObservedHang
from rowsift.core.subset import Subset
from rowsift.debugger.methods import Method
from rowsift.debugger.problem import Problem
from rowsift.debugger.results import Results


def solve_patiently(problem: Problem, method: Method) -> None:
    """Run the method, and again with more patience for as long as a hang is in doubt."""
    meter, results, phase = problem.meter, problem.results, problem.meter.phase
    patience = meter.patience
    while True:
        with suppress(Impatient):
            method.solve(problem)
            if _is_settled(problem):
                return
        hang, notes = _hang_among(results.failures), []
        if not (hang and _spares_ordinary_records(problem, hang) and patience.lengthen_probes()):
            notes.append(
                f"One call took over {patience.seconds:g} s, and no few records explain that. The "
                "job was taken to be slow, and run again. A higher --hang-after saves that time."
            )
            patience.grow()
        vars(results).update(vars(Results(notes=notes)))  # In place: the backend adds notes to it.
        if not problem.excluded:
            meter.first = None
            meter.first_run_resumed()
        meter.enter(phase)


def _hang_among(failures: list[ObservedFailure]) -> ObservedFailure | None:
    return next((failure for failure in failures if isinstance(failure, ObservedHang)), None)


def _is_settled(problem: Problem) -> bool:
    results = problem.results
    hang = _hang_among(results.failures)
    if hang is None or results.traces:
        return True
    causes = [found.records for found in results.explanations if not found.by_removal]
    problem.meter.enter("confirm")
    return bool(causes) and _hangs(problem, hang, causes[0], problem.runner.faulty is not None)


def _spares_ordinary_records(problem: Problem, hang: ObservedFailure) -> bool:
    """It also measures how long they take."""
    inputs = (problem.everything.of_origin(source.origin) for source in problem.sources)
    middles = Subset(a for own in inputs for a in own[len(own) // 2 : len(own) // 2 + 1])
    return not _hangs(problem, hang, middles)


def _hangs(
    problem: Problem, hang: ObservedFailure, records: Subset, is_doubted: bool = False
) -> bool:
    with problem.meter.patience.in_full(is_doubted):
        outcome = problem.backend.probe(records, frozenset([hang.identity]), False)
    problem.meter.probed()
    return hang.is_shown_by(outcome)
