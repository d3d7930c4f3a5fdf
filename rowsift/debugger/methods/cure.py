"""Ask the other way round: which few records, taken out of the full group, cure the failure?"""

from rowsift.core.failures import UNKEYED, Outcome, Sighting
from rowsift.core.subset import Subset
from rowsift.debugger.prober import Prober
from rowsift.rdd.lineage.lead import Lead
from rowsift.search import TooMany, bisect, even_spans

FEW = 32


def is_cured(failure: Sighting, outcome: Outcome) -> bool:
    """An output that vanishes is not cured."""
    if outcome.crashed or failure.identity in outcome.shown:
        return False
    if failure.identity == UNKEYED:
        return outcome.outputs > 0
    return failure.is_crash or failure.identity in outcome.present


def find_cure(failure: Sighting, lead: Lead, prober: Prober) -> Subset | None:
    group = lead.candidates

    def cures(removed: Subset) -> bool:
        return is_cured(failure, prober.outcome(group - removed))

    sizes = sorted({min(2**power, len(lead.unusual), FEW) for power in range(6)} - {0})
    parts = 64 if prober.has_shortcut_for(group) else 8
    guesses = [Subset(lead.unusual[:size]) for size in sizes]
    guesses += [group[span] for span in even_spans(len(group), parts)]
    if prober.is_batched_for(group):
        prober.outcomes([group - guess for guess in guesses])  # One round fills the memo.
    try:
        return next((bisect(guess, cures, FEW) for guess in guesses if cures(guess)), None)
    except TooMany:
        return None
