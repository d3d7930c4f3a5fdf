"""Find a cure: a few records whose removal from the full group makes the failure go away."""

from rowsift.core.candidates import CandidateSet
from rowsift.core.failures import ObservedFailure
from rowsift.core.subset import Subset
from rowsift.debugger.prober import Prober
from rowsift.search import TooMany, bisect, even_spans

FEW = 32


def find_cure(failure: ObservedFailure, candidates: CandidateSet, prober: Prober) -> Subset | None:
    group = candidates.records

    def cures(removed: Subset) -> bool:
        return failure.is_cured_in(prober.outcome(group - removed))

    sizes = sorted({min(2**power, len(candidates.unusual), FEW) for power in range(6)} - {0})
    parts = 64 if prober.is_fast_for(group) else 8
    guesses = [Subset(candidates.unusual[:size]) for size in sizes]
    guesses += [group[span] for span in even_spans(len(group), parts)]
    if prober.is_batched_for(group):
        prober.outcomes([group - guess for guess in guesses])  # One round fills the memo.
    try:
        return next((bisect(guess, cures, FEW) for guess in guesses if cures(guess)), None)
    except TooMany:
        return None
