"""Decide guilt on the full run: the culprits are the records whose removal cures the failure.

A small set can fail for a reason that the full run never had, so a cause is only a suspect here.
"""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from rowsift.core.addresses import origin_of
from rowsift.core.candidates import CandidateSet
from rowsift.core.failures import ObservedDeath, ObservedFailure
from rowsift.core.subset import Subset
from rowsift.debugger.blame import Blame, Suspect
from rowsift.debugger.cure import FEW, CureSearch
from rowsift.debugger.prober import Prober
from rowsift.debugger.problem import Problem
from rowsift.debugger.removals import Effect
from rowsift.debugger.scopes import Scope, Scopes
from rowsift.debugger.spoilers import FindSuspect, Spoilers
from rowsift.search import TooMany

_MOST_UNUSUAL = 16
_NOBODY = Suspect(Subset(), Subset(), False)


class Verdict(NamedTuple):
    culprits: Subset
    each_cures: bool = False
    """Whether any one of them is a cure, as of two copies. Otherwise it takes them all."""
    is_last_resort: bool = False
    """It only makes the output vanish, so a cure that leaves it there and right goes first."""
    scope: Scope | None = None


@dataclass
class Guilt:
    problem: Problem
    prober: Prober
    failure: ObservedFailure
    find_suspect: FindSuspect

    def decide(self, suspect: Suspect | None, pools: Iterable[CandidateSet]) -> Verdict | None:
        """`suspect` is a cause from the first pool, if that gave one. None blames nobody."""
        suspect, searched, fallback = self._with_the_odd(suspect or _NOBODY), Subset(), None
        crashes_alone = self.failure.is_crash and len(suspect.records) == 1
        for place, candidates in enumerate(pools):
            # A traced record crashed in the full run. A death is too dear to repeat.
            if crashes_alone and (candidates.peers or isinstance(self.failure, ObservedDeath)):
                return Verdict(suspect.records)
            is_new = candidates.complete and bool(candidates.records - searched)
            if (place and not is_new) or (scope := self._scopes.of(candidates)) is None:
                continue
            search = CureSearch(scope.removals, candidates, scope.is_fast)
            verdict = self._of_one(search, suspect)
            if fallback is None and (verdict is None or self._is_in_doubt(verdict, suspect)):
                verdict = self._of_several(search, suspect, verdict is None) or verdict
            if verdict := self._confirmed(verdict, scope):
                if not verdict.is_last_resort:
                    return verdict
                fallback = fallback or verdict
            is_whole = candidates.complete and scope.is_exact and scope.records is not None
            if is_whole or (fallback and not self._is_cheap_to_go_on):
                break
            self.problem.meter.enter("cure")
            searched = candidates.records if candidates.complete else searched
        # Too many records crash to take them all out, and this is one of them.
        return fallback or (Verdict(suspect.records) if crashes_alone else None)

    def of_unusual(self, candidates: CandidateSet) -> Verdict | None:
        """Without a cause: a record that supplies a wrong key, or an odd one that is a cure."""
        if (scope := self._scopes.of(candidates)) is None:
            return None
        search = CureSearch(scope.removals, candidates, scope.is_fast)
        reaching = self.problem.backend.reaching_among(candidates.records)
        is_wrong_by_key = self.problem.is_wrong_by_key(self.failure)
        if len(reaching) == 1 and (is_wrong_by_key or self._odd(reaching)):
            cures = search.removals.effect(reaching) is not Effect.STILL_FAILS
            return self._confirmed(Verdict(reaching), scope) if cures else None
        odd = self._odd(Subset(candidates.unusual[:_MOST_UNUSUAL]))
        right, _ = search.singles(odd) if len(odd) <= 2 else (Subset(), None)
        return self._confirmed(self._mending(search, right, odd, _NOBODY), scope)

    def _with_the_odd(self, suspect: Suspect) -> Suspect:
        """An odd record of the cause is tried too, whatever the swaps made of it."""
        if (
            len(suspect.records) > 1
            and not suspect.stands_out
            and (odd := self._odd(suspect.records))
        ):
            return suspect._replace(likely=odd)
        return suspect

    def _of_one(self, search: CureSearch, suspect: Suspect) -> Verdict | None:
        """A verdict on records that are each a cure. With no culprits if too many are."""
        likely = suspect.likely
        if len(likely) == 1 and (suspect.stands_out or not search.is_fast):
            effect = search.removals.effect(likely)
            if effect is Effect.RIGHT and (suspect.stands_out or search.stands_out(likely)):
                return Verdict(likely)
            if effect is Effect.VANISHES and suspect.stands_out:
                if not search.is_fast:
                    return self._vanishing(likely, True)
                if self.problem.is_wrong_by_key(self.failure) or self._odd(likely):
                    return self._vanishing(likely, False)
        cause = suspect.records if len(suspect.records) <= FEW else likely[:FEW]
        right, gone = search.singles(cause + search.worth_trying)
        odd = (
            self._odd(right + gone) if len(right + gone) > 1 or not suspect.stands_out else Subset()
        )
        standing_out = likely if suspect.stands_out else Subset()
        # Beside an odd record, an ordinary one cures by chance: a spread needs two values.
        if right and (not odd or right.overlaps(odd + standing_out)):
            return self._mending(search, right, odd, suspect) or Verdict(Subset())
        reaching = self.problem.backend.reaching_among(gone)
        by_key = reaching if self.problem.is_wrong_by_key(self.failure) else Subset()
        if marked := gone & standing_out & odd or gone & standing_out or gone & odd or by_key:
            return self._vanishing(self._least_harmful(search, marked), not right)
        if cause and not cause - gone:  # These records alone make the output.
            return self._vanishing(self._least_harmful(search, cause & reaching or cause), True)
        return None

    def _mending(
        self, search: CureSearch, right: Subset, odd: Subset, suspect: Suspect
    ) -> Verdict | None:
        likely = right & suspect.likely if suspect.stands_out else Subset()
        chosen = likely & odd or right & odd or likely or right
        if not chosen.overlaps(likely + odd):
            chosen = self.problem.backend.reaching_among(chosen) or chosen
        chosen = self._least_harmful(search, chosen)
        if 0 < len(chosen) <= 2 and search.stands_out(chosen[:1]):
            return Verdict(chosen, True)
        if chosen and not right - suspect.records:  # No other record can take their place.
            return Verdict(chosen, True)
        # Any record cures the greatest value, which is its own threshold.
        unusual = [address for address in search.candidates.unusual if address in right]
        return (
            Verdict(Subset(unusual[:1])) if unusual and self.problem.runner.seeks_extreme else None
        )

    def _vanishing(self, culprits: Subset, may_be_bettered: bool) -> Verdict:
        is_final = self.failure.is_crash or self.problem.is_wrong_by_key(self.failure)
        return Verdict(culprits, True, may_be_bettered and not is_final)

    def _is_in_doubt(self, verdict: Verdict, suspect: Suspect) -> bool:
        """Whether it blames ordinary records, where several odd ones might be a better cure."""
        is_marked = suspect.stands_out and verdict.culprits.overlaps(suspect.likely)
        if is_marked or not verdict.culprits or self._odd(verdict.culprits):
            return False
        return verdict.is_last_resort or suspect.stands_out or bool(self._odd(suspect.records))

    def _of_several(self, search: CureSearch, suspect: Suspect, may_vanish: bool) -> Verdict | None:
        blame = Blame(self.problem, self.prober, self.failure, search.candidates)
        if suspect.records and (self.failure.is_crash or not blame.proves_nothing(suspect)):
            spoilers = Spoilers(self.problem, self.prober, self.failure, self.find_suspect)
            if cure := spoilers.cure(search.removals, search.candidates, suspect):
                with suppress(TooMany):
                    cure = search.needed(cure)
                    is_right = search.removals.effect(cure) is Effect.RIGHT
                    if (is_right or may_vanish) and search.stands_out(cure):
                        return Verdict(cure)
        cure = None if self.failure.is_crash and not search.is_fast else search.larger()
        return Verdict(cure) if cure else None

    def _confirmed(self, verdict: Verdict | None, scope: Scope) -> Verdict | None:
        if verdict is None or not verdict.culprits:
            return None
        cures = [verdict.culprits]
        if verdict.each_cures:
            cures = [Subset([address]) for address in verdict.culprits]
        # Where the scope is exact, one run shows that Spark agrees with the probes.
        tried = cures[:1] if scope.is_exact else cures
        failed = [c for c in tried if self._scopes.confirmed(scope, c) is Effect.STILL_FAILS]
        culprits = verdict.culprits - sum(failed, Subset())
        return verdict._replace(culprits=culprits, scope=scope) if culprits else None

    def _least_harmful(self, search: CureSearch, cures: Subset) -> Subset:
        """Between inputs, those that take the fewest right outputs with them."""
        if len(set(map(origin_of, cures))) < 2:
            return cures
        harm = {address: search.removals.harm(Subset([address])) for address in cures}
        return Subset(address for address in cures if harm[address] == min(harm.values()))

    def _odd(self, records: Subset) -> Subset:
        is_asked = records and not self.failure.is_crash
        return self.problem.backend.odd_among(records) if is_asked else Subset()

    @cached_property
    def _scopes(self) -> Scopes:
        return Scopes(self.problem, self.prober, self.failure)

    @property
    def _is_cheap_to_go_on(self) -> bool:
        return self.problem.is_small and self.prober.is_fast_for(self.problem.everything)
