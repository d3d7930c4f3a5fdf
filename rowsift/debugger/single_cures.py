"""Choose among records that each cure a failure: who is at fault, and who merely takes part."""

from dataclasses import dataclass
from functools import partial, reduce
from typing import NamedTuple

from rowsift.core.failures import ObservedFailure
from rowsift.core.subset import Subset
from rowsift.debugger.blame import Suspect
from rowsift.debugger.copies import MOST_COMPARED, copies_among
from rowsift.debugger.cure import FEW, CureSearch
from rowsift.debugger.problem import Problem
from rowsift.debugger.removals import Effect, Removals
from rowsift.debugger.scopes import Scope
from rowsift.search.patterns import MANY

FAR_OUT = 5
"""So many times the others' range outside it, a value is not ordinary in any sense."""

_SHORT = 8
_MOST_EQUALS = 8
"""Of more records that each are a cure and do not stand out, none is at fault: they are many."""


class GuiltDecision(NamedTuple):
    culprits: Subset
    each_cures: bool = False
    """Whether any one of them is a cure, as of two copies. Otherwise it takes them all."""
    is_last_resort: bool = False
    """It only makes the output vanish, so a cure that leaves it there and right goes first."""
    scope: Scope | None = None
    is_cure: bool = True
    """False for one of very many records that spoil an output."""
    is_pattern: bool = False
    """A pattern has explained the failure, and is in the results already."""


@dataclass(frozen=True)
class SingleCures:
    problem: Problem
    failure: ObservedFailure
    search: CureSearch
    suspect: Suspect

    def verdict(self) -> GuiltDecision | None:
        """It has no culprits if too many records are a cure."""
        search, suspect = self.search, self.suspect
        if len(suspect.likely) == 1 and (plain := self._of_the_likely()):
            return plain
        # Out of a sample, a long cause is any rows, and each try is a pass over the input.
        is_dear = not search.is_fast and not search.candidates.complete
        most = _SHORT if is_dear else FEW
        cause = suspect.records if len(suspect.records) <= most else suspect.likely[:most]
        if is_dear and len(suspect.records) > most and not suspect.stands_out:
            cause = self.problem.odd_among(self.failure, suspect.records)[:_SHORT]
        tried, partners = cause + search.worth_trying, self._mere_partners(cause)
        right, gone = search.singles(tried - partners)
        if partners and not right.overlaps(self._marked or cause):
            right, gone = search.singles(tried)
        right, gone = search.removals.without_moving(right, gone)
        odd, marked = self.problem.odd_among(self.failure, right + gone), self._marked
        # Beside an odd record, an ordinary one cures by chance: a spread needs two values.
        if right and (not odd or right.overlaps(odd + marked)):
            return self.mending(right, odd) or GuiltDecision(Subset())
        reaching = self.problem.backend.reaching_among(gone)
        by_key = reaching if self.problem.is_wrong_by_key(self.failure) else Subset()
        if gone.overlaps(odd + marked) or by_key:
            return self._vanishing(_narrowed(gone, odd, marked, by_key), not right)
        makes_the_output = cause and not cause - gone
        if makes_the_output and (not is_dear or cause == suspect.records):
            return self._vanishing(_narrowed(cause, reaching), True)
        return None

    @property
    def _marked(self) -> Subset:
        return self.suspect.likely if self.suspect.stands_out else Subset()

    def _mere_partners(self, cause: Subset) -> Subset:
        """Those that any other cure would go before, so that their passes can wait.

        They show no fault, and either another input does, or many right outputs need them.
        """
        rough, marked = self.search.rough, self._marked
        if rough is None or len(cause.origins()) < 2 or self.failure.is_crash:
            return Subset()
        partners = cause - cause.of_origins(marked.origins())
        if not marked:
            harm = {address: rough.harm(Subset([address]))[0] for address in cause}
            partners = Subset(a for a in cause if harm[a] >= min(harm.values()) + MANY)
            reaching = self.problem.backend.reaching_among(cause)
            partners -= reaching if cause - partners - reaching else Subset()
        return partners - self.problem.odd_among(self.failure, partners)

    def mending(self, right: Subset, odd: Subset) -> GuiltDecision | None:
        """Of records without each of which the output is right."""
        search, suspect = self.search, self.suspect
        if (chosen := right & odd) and len(chosen) <= 2 and self._stands_out(chosen):
            return GuiltDecision(chosen, True)
        copies = self._copies_among(right) if right[2:] else ()
        if len(copies) == 2:
            return GuiltDecision(Subset(copies), True)
        chosen = _narrowed(right, self._marked, self.problem.backend.reaching_among(right))
        chosen = self._least_harmful(chosen)
        # An ordinary record is no culprit if others of its input, outside the cause, cure too.
        rivals = right.of_origins(chosen.origins()) - suspect.records
        if (
            chosen
            and not rivals - chosen
            and (len(chosen) <= 2 or (not rivals and len(chosen) <= _MOST_EQUALS))
        ):
            is_all_tried = not search.candidates.records - search.worth_trying
            if is_all_tried or search.stands_out(chosen, True, is_strict=True):
                return GuiltDecision(chosen, True)
        # Any record cures the greatest value, which is its own threshold.
        unusual = [address for address in search.candidates.unusual if address in right]
        return (
            GuiltDecision(Subset(unusual[:1]))
            if unusual and self.problem.runner.seeks_extreme
            else None
        )

    def _copies_among(self, records: Subset) -> Subset:
        sources, pool = self.problem.sources, self.search.candidates.records
        for source in sources if len(pool) <= MOST_COMPARED else ():
            if records.of_origin(source.origin)[1:]:  # One pass then serves `CopyCures` too.
                source.prepare(pool.of_origin(source.origin))
        return Subset.united(copies_among(sources, records))

    def _of_the_likely(self) -> GuiltDecision | None:
        """Spares the search where the one likely record is plainly the answer."""
        search, suspect, likely = self.search, self.suspect, self.suspect.likely
        is_odd = bool(self.problem.odd_among(self.failure, likely))
        is_search_idle = not search.is_fast or self.problem.is_wrong_by_key(self.failure)
        if not is_odd and not (suspect.stands_out and is_search_idle):
            return None
        if not is_odd and self.problem.backend.has_lineage():
            search.removals.effects([likely, *search.controls(likely, 1, True)])  # In one go.
        effect = search.removals.effect(likely)
        if effect is Effect.RIGHT:
            is_plain = is_odd and suspect.stands_out
            return (
                GuiltDecision(likely) if is_plain or self._stands_out(likely, not is_odd) else None
            )
        if effect is Effect.VANISHES and suspect.stands_out:
            return self._vanishing(likely, not search.is_fast)
        return None

    def _stands_out(self, cures: Subset, is_strict: bool = False) -> bool:
        """Where each control takes a pass over the input, a value far out needs none."""
        is_dear = not self.search.is_fast and len(cures) == 1
        if is_dear and (
            self.search.candidates.towers(min(cures), FAR_OUT)
            or self.problem.odd_among(self.failure, cures, FAR_OUT)
        ):
            return True
        return self.search.stands_out(cures, True, is_strict)

    def _vanishing(self, cures: Subset, may_be_bettered: bool) -> GuiltDecision:
        is_final = self.failure.is_crash or self.problem.is_wrong_by_key(self.failure)
        return GuiltDecision(self._least_harmful(cures), True, may_be_bettered and not is_final)

    def _least_harmful(self, cures: Subset) -> Subset:
        """Between inputs, those that take the fewest right outputs with them."""
        if len(cures.origins()) < 2:
            return cures
        removals = self.search.removals
        harm = {address: removals.harm(Subset([address])) for address in cures}
        least = Subset(address for address in cures if harm[address] == min(harm.values()))
        if removals.sees_all_outputs or len(least.origins()) < 2:
            return least
        # Only the failing output was computed. Each input now takes a run of the whole job.
        run = partial(self.problem.full_run_without, self.failure)
        whole = Removals(self.failure, lambda gone: [*map(run, gone)])
        harm = {origin: whole.harm(least.of_origin(origin)[:1]) for origin in least.origins()}
        return least.of_origins(origin for origin in harm if harm[origin] == min(harm.values()))


def _narrowed(records: Subset, *marks: Subset) -> Subset:
    """To those with each mark in turn, where any have it."""
    return reduce(lambda kept, mark: kept & mark or kept, marks, records)
