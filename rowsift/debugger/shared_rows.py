"""Tell a bad rate or price from the many honest rows that join it.

Amounts in yen look odd beside others, and without them a total with a wrong rate is right too.
"""

from rowsift.core.candidates import CandidateSet
from rowsift.core.failures import ObservedFailure
from rowsift.core.subset import Subset
from rowsift.debugger.prober import Prober
from rowsift.debugger.problem import Problem


def shared_row_at_fault(
    problem: Problem, prober: Prober, failure: ObservedFailure, candidates: CandidateSet
) -> Subset:
    """A row whose partners look odd as a rule, and pass with another row's values in it."""
    backend, pool = problem.backend, candidates.records
    likeliest = Subset(candidates.ranked[0] if candidates.ranked else ())
    if failure.is_crash or len(likeliest) < 2 or not prober.is_fast_for(pool):
        return Subset()
    for address in backend.reaching_among(likeliest):
        partners, row = candidates.partners_of(address), Subset([address])
        lesser = Subset(partners[len(partners) // 2 :])
        if (
            problem.odd_among(failure, lesser)
            and failure.is_shown_by(prober.outcome(pool))
            and backend.can_be_mended(failure, pool, address)
        ):
            return row
    return Subset()
