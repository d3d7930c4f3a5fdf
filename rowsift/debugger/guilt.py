"""Decide guilt on the full run: the culprits are the records whose removal cures the failure.

A small set can fail for a reason that the full run never had, so a cause is only a suspect here.
"""

from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property

from rowsift.core.candidates import CandidateSet
from rowsift.core.failures import ObservedDeath, ObservedFailure
from rowsift.core.subset import Subset
from rowsift.debugger.bad_fields import BadFields
from rowsift.debugger.blame import Blame, Suspect
from rowsift.debugger.copy_cures import CopyCures
from rowsift.debugger.cure import CureSearch
from rowsift.debugger.influence import Influence
from rowsift.debugger.prober import Prober
from rowsift.debugger.problem import Problem
from rowsift.debugger.removals import Effect, Removals
from rowsift.debugger.scopes import Scope, Scopes
from rowsift.debugger.shared_rows import shared_row_at_fault
from rowsift.debugger.single_cures import FAR_OUT, GuiltDecision, SingleCures
from rowsift.debugger.spoilers import FindSuspect, Spoilers
from rowsift.search import TooMany

_MOST_UNUSUAL = 16
_ABSURD = 50
_CHEAP_POOL = 1_000
_NOBODY = Suspect(Subset(), Subset(), False)


@dataclass
class Guilt:
    problem: Problem
    prober: Prober
    failure: ObservedFailure
    find_suspect: FindSuspect
    pattern_explains: Callable[[], bool] = field(default=lambda: False)
    _tried: list[Removals] = field(default_factory=list)

    @property
    def has_seen_a_cure(self) -> bool:
        return any(Effect.RIGHT in removals.seen for removals in self._tried)

    def decide(
        self, suspect: Suspect | None, pools: Iterable[CandidateSet]
    ) -> GuiltDecision | None:
        """`suspect` is a cause from the first pool, if that gave one. None blames nobody."""
        suspect, searched, fallback = self._with_the_odd(suspect or _NOBODY), Subset(), None
        crashes = self.failure.is_crash and suspect.stands_out and len(suspect.likely) == 1
        bad_fields, unusual = BadFields(self.problem, self.prober, self.failure), Subset()
        traced = CandidateSet(Subset())
        for place, candidates in enumerate(pools):
            # A traced row crashed in the full run. A death is too dear to repeat.
            is_traced = candidates.alike is not None or (candidates.peers and not suspect.witnesses)
            if crashes and (is_traced or isinstance(self.failure, ObservedDeath)):
                return GuiltDecision(suspect.likely)
            is_new = candidates.complete and bool(candidates.records - searched)
            if (place and not is_new) or (scope := self._scopes.of(candidates)) is None:
                continue
            search = self._search(scope, candidates)
            traced = traced if unusual else candidates
            unusual = unusual or Subset(candidates.unusual[: 4 * _MOST_UNUSUAL])
            if shared := self._confirmed(self._of_shared_row(search), scope, search):
                return shared
            verdict = None if suspect.records else self._of_only_field(search)
            verdict = verdict or self._verdict(search, suspect, has_fallback=fallback is not None)
            if verdict and verdict.is_pattern:
                return verdict
            verdict = CopyCures(self.problem, self.failure, search).preferred_to(verdict)
            bad = bad_fields.behind(verdict.culprits, search, suspect) if verdict else Subset()
            if bad and not (verdict := self._of_few_with(bad, search, suspect)):
                bad_fields.point_to(bad)
                return None
            if verdict := self._confirmed(verdict, scope, search):
                if not verdict.is_last_resort:
                    return verdict
                fallback = fallback or verdict
            is_whole = candidates.complete and scope.is_exact and scope.records is not None
            if is_whole or (fallback and not self._is_cheap_to_go_on):
                break
            self.problem.meter.enter("cure")
            searched = candidates.records if candidates.complete else searched
        is_open = fallback is None and crashes and not suspect.witnesses
        if is_open and self.problem.backend.crashes_in_full_run(self.failure, suspect.records):
            return GuiltDecision(suspect.likely)  # Too many records crash to take them all out.
        if fallback is None:
            odd = self._odd(suspect.records) or self._odd(unusual)
            bad_fields.point_to(odd or bad_fields.of_shared_rows(traced))
        return fallback

    def of_unusual(self, candidates: CandidateSet) -> GuiltDecision | None:
        """Without a cause: a record that supplies a wrong key, or an odd one that is a cure."""
        if (scope := self._scopes.of(candidates)) is None:
            return None
        search = self._search(scope, candidates)
        if shared := self._confirmed(self._of_shared_row(search), scope, search):
            return shared
        reaching = self.problem.backend.reaching_among(candidates.records)
        if len(reaching) == 1 and self._is_at_fault(reaching):
            cures = search.removals.effect(reaching) is not Effect.STILL_FAILS
            return self._confirmed(GuiltDecision(reaching), scope, search) if cures else None
        unusual = Subset(candidates.unusual[:_MOST_UNUSUAL])
        if len(odd := self._odd(unusual)) > 1:
            odd = self.problem.odd_among(self.failure, unusual, FAR_OUT) or odd
        right = search.singles(odd)[0] if len(odd) <= 2 else Subset()
        verdict = SingleCures(self.problem, self.failure, search, _NOBODY).mending(right, odd)
        verdict = verdict or CopyCures(self.problem, self.failure, search).of_twins()
        return self._confirmed(verdict, scope, search)

    def _of_shared_row(self, search: CureSearch) -> GuiltDecision | None:
        row = shared_row_at_fault(self.problem, self.prober, self.failure, search.candidates)
        return GuiltDecision(row) if row and search.removals.effect(row) is Effect.RIGHT else None

    def _is_at_fault(self, record: Subset) -> bool:
        is_rejected = not self.failure.is_crash and self.problem.backend.tests_one_row()
        return is_rejected or self.problem.is_wrong_by_key(self.failure) or bool(self._odd(record))

    def _of_only_field(self, search: CureSearch) -> GuiltDecision | None:
        """Where no few rows fail: the one that gives a value, such as the price of a count."""
        backend, pool = self.problem.backend, search.candidates.records
        if len(row := backend.reaching_among(pool)) != 1 or not self.prober.is_fast_for(pool):
            return None
        shows = self.failure.is_shown_by(self.prober.outcome(pool))
        is_at_fault = shows and backend.spoiling(self.failure, pool, row)
        cures = is_at_fault and search.removals.effect(row) is not Effect.STILL_FAILS
        return GuiltDecision(row) if cures else None

    def _with_the_odd(self, suspect: Suspect) -> Suspect:
        """Odd records of a cause are the likely ones, if they are absurd or none is marked."""
        least = _ABSURD if suspect.stands_out else 1
        is_open = len(suspect.records) > 1
        odd = self.problem.odd_among(self.failure, suspect.records, least) if is_open else None
        if not odd:
            return suspect
        if suspect.stands_out and odd.overlaps(suspect.likely):
            return suspect._replace(likely=odd & suspect.likely)
        return Suspect(suspect.records, odd, False)

    def _verdict(
        self, search: CureSearch, suspect: Suspect, has_fallback: bool
    ) -> GuiltDecision | None:
        single = SingleCures(self.problem, self.failure, search, suspect).verdict()
        is_dear = not search.is_fast or len(search.candidates.records) > _CHEAP_POOL
        is_open = not has_fallback and not (single and single.culprits)
        if is_open and (is_dear or not search.candidates.complete) and self.pattern_explains():
            return GuiltDecision(Subset(), is_pattern=True)
        if has_fallback or (single and not single.culprits):
            return single
        if single is None:
            return self._of_several(search, suspect, may_vanish=True)
        # An ordinary record's cure gives way to that of several odd ones.
        odd = Subset() if self._odd(single.culprits) else self._odd(suspect.records)
        if odd and not odd.overlaps(single.culprits):
            several = self._of_several(search, suspect, may_vanish=False)
            if several and not several.culprits - self._odd(several.culprits):
                return several
        return single

    def _of_several(
        self, search: CureSearch, suspect: Suspect, may_vanish: bool
    ) -> GuiltDecision | None:
        blame = Blame(self.problem, self.prober, self.failure, search.candidates)
        odd = self._odd(suspect.records)

        def is_fair(cure: Subset) -> bool:
            """Ordinary records beside an odd one cure only by what they do to its group."""
            return not odd or cure.overlaps(odd) or bool(self._odd(cure))

        if suspect.records and (self.failure.is_crash or not blame.proves_nothing(suspect)):
            spoilers = Spoilers(self.problem, self.prober, self.failure, self.find_suspect)
            if spoiling := spoilers.cure(search.removals, search.candidates, suspect):
                with suppress(TooMany):
                    cure = search.needed(spoiling)
                    if search.has_fillers(cure):
                        return None
                    is_right = search.removals.effect(cure) is Effect.RIGHT
                    is_sound = is_right or (may_vanish and is_fair(cure))
                    if is_sound and search.stands_out(cure, False):
                        return GuiltDecision(Influence(search).widened(cure, spoiling))
            if spoilers.too_many and search.removals.changes_value(suspect.likely):
                self.problem.results.note(
                    "Very many records spoil an output, and it is cured only without them all. The "
                    "one shown fails as they do, and changes that output in the full run."
                )
                return GuiltDecision(suspect.likely, is_cure=False)
        guessed = None if self.failure.is_crash and not search.is_fast else search.larger()
        if not guessed or not is_fair(guessed):
            return None
        return GuiltDecision(Influence(search).widened(guessed, Subset()))

    def _of_few_with(
        self, bad: Subset, search: CureSearch, suspect: Suspect
    ) -> GuiltDecision | None:
        """A cure that has these records, and leaves most of their input's candidates."""
        verdict = self._of_several(search, suspect, may_vanish=False)
        if verdict is None or bad - verdict.culprits:
            return None
        own = search.candidates.records.of_origins(bad.origins())
        return verdict if 2 * len(verdict.culprits) < len(own) else None

    def _confirmed(
        self, verdict: GuiltDecision | None, scope: Scope, search: CureSearch
    ) -> GuiltDecision | None:
        if verdict is None or not verdict.culprits:
            return None
        if not verdict.is_cure:
            return verdict
        is_by_size = not (self.failure.is_crash or self.problem.runner.seeks_extreme)
        if is_by_size and search.is_only_a_tail(verdict.culprits, verdict.each_cures):
            return None
        cures = [verdict.culprits]
        if verdict.each_cures:
            cures = [Subset([address]) for address in verdict.culprits]
        # Where the scope is exact, one run shows that Spark agrees with the probes.
        tried = cures[:1] if scope.is_exact else cures
        failed = [c for c in tried if self._scopes.confirmed(scope, c) is Effect.STILL_FAILS]
        culprits = verdict.culprits - sum(failed, Subset())
        if scope.removals.only_moves(cures[0]) and not self._odd(culprits):
            return None
        return verdict._replace(culprits=culprits, scope=scope) if culprits else None

    def _search(self, scope: Scope, candidates: CandidateSet) -> CureSearch:
        self._tried.append(scope.removals)
        rough = None if scope.is_fast else self._scopes.rough(candidates)
        return CureSearch(scope.removals, candidates, scope.is_fast, self._odd, rough)

    def _odd(self, records: Subset) -> Subset:
        return self.problem.odd_among(self.failure, records)

    @cached_property
    def _scopes(self) -> Scopes:
        return Scopes(self.problem, self.prober, self.failure)

    @property
    def _is_cheap_to_go_on(self) -> bool:
        return self.problem.is_small and self.prober.is_fast_for(self.problem.everything)
