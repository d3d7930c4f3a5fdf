"""Decide guilt on the full run: the culprits are the records whose removal cures the failure.

A small set can fail for a reason that the full run never had, so a cause is only a suspect here.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import compress
from typing import NamedTuple

from rowsift.core.addresses import origin_of
from rowsift.core.candidates import CandidateSet
from rowsift.core.errors import Unconfirmed
from rowsift.core.failures import ObservedFailure, Outcome
from rowsift.core.subset import Subset
from rowsift.debugger.cure import FEW, CureSearch
from rowsift.debugger.prober import Prober
from rowsift.debugger.problem import Problem
from rowsift.debugger.removals import Effect, Removals
from rowsift.debugger.results import Explanation

_WHOLE_INPUT = 5_000
"""Up to this many records, a query is probed on its whole input, and no lineage is trusted."""
_PEELS = 4

FindCause = Callable[[CandidateSet, Subset], Explanation | None]


class GuiltDecision(NamedTuple):
    culprits: Subset
    each_cures: bool = False
    """Whether any one of them is a cure, as of two copies. Otherwise it takes them all."""
    scope: Subset | None = None
    """The records that stood for the full input, if a cure was searched for."""
    is_cure: bool = True
    """False for one of many records that spoil an output."""


@dataclass
class Guilt:
    problem: Problem
    prober: Prober
    failure: ObservedFailure
    find_cause: FindCause
    """Reduces a failing set, and gives its records the roles that they seem to have."""

    def decide(
        self, suspect: Explanation | None, first: CandidateSet, later: Iterable[CandidateSet]
    ) -> GuiltDecision | None:
        """`suspect` is a cause from the set `first`, if that gave one. None blames nobody."""
        failure, vanishing = self.failure, None
        likely = self._likely(suspect) if suspect else Subset()
        if suspect and failure.is_crash and len(suspect.records) == 1:
            return GuiltDecision(likely)  # It crashes alone, and ordinary records do not.
        if suspect and (removals := self._for_suspect(first)):
            verdict, effect = self._among_suspects(removals, suspect.records, likely)
            if effect is Effect.RIGHT or (verdict and self._may_vanish(likely)):
                return verdict
            vanishing = verdict
            # A whole trace replays as much as the job did, and other causes may be nearer.
            if not verdict and not self._is_small and self.problem.backend.has_lineage():
                near = CureSearch(removals, first.records, (), is_fast=False, is_batched=False)
                if verdict := self._of_several(near, first, suspect):
                    return verdict
        for candidates in self._pools(first, later, has_answer=vanishing is not None):
            search, scope = self._search_in(candidates)
            singles = search.singles()
            if verdict := self._right_cure(search, singles[Effect.RIGHT], likely):
                return self._confirmed(verdict._replace(scope=scope))
            verdict = None if vanishing else self._of_several(search, candidates, suspect)
            if verdict:
                return (
                    self._confirmed(verdict._replace(scope=scope)) if verdict.is_cure else verdict
                )
            if vanishing is None and (gone := singles[Effect.VANISHES]):
                chosen = self._chosen(search.removals, gone, likely)
                vanishing = self._confirmed(GuiltDecision(chosen, True, scope))
        return vanishing

    def _likely(self, suspect: Explanation) -> Subset:
        """The cause's seeming culprits, and any record of their inputs that stands out more."""
        likely = self._narrowest(suspect.culprits)
        rivals = sum(map(suspect.records.of_origin, set(map(origin_of, likely))), Subset())
        if rivals - suspect.culprits and len(odd := self._narrowest(rivals)) < len(rivals):
            return likely + odd
        return likely

    def _among_suspects(
        self, removals: Removals, cause: Subset, likely: Subset
    ) -> tuple[GuiltDecision | None, Effect]:
        if len(likely) == 1:
            effect = removals.effect(likely)
            if effect is Effect.RIGHT or (effect is Effect.VANISHES and not self._is_small):
                return GuiltDecision(likely), effect
        tried = list(cause if len(cause) <= FEW else likely[:FEW])
        effects = dict(zip(tried, removals.effects([Subset([a]) for a in tried]), strict=True))
        for wanted in (Effect.RIGHT, Effect.VANISHES):
            curing = Subset(address for address in tried if effects[address] is wanted)
            # A join partner makes the output vanish too, while a second bad record keeps it wrong.
            if curing & likely or (curing and wanted is Effect.RIGHT and len(curing) <= 2):
                return GuiltDecision(self._chosen(removals, curing, likely), True), wanted
        return None, Effect.STILL_FAILS

    def _may_vanish(self, likely: Subset) -> bool:
        """Whether it is not worth looking for a cure that leaves the output there."""
        oracle, failure = self.problem.runner.oracle, self.failure
        if failure.is_crash or (failure.is_distinct and oracle and oracle.rejects_key(failure.key)):
            return True
        return not self._is_small and len(likely) == 1

    def _right_cure(
        self, search: CureSearch, curing: Subset, likely: Subset
    ) -> GuiltDecision | None:
        if curing:
            chosen = self._chosen(search.removals, curing, likely)
            if len(chosen) <= 2 and search.stands_out(chosen[:1]):
                return GuiltDecision(chosen, True)
            # Any record cures the greatest value, which is its own threshold.
            unusual = [address for address in search.unusual if address in curing]
            if unusual and self.problem.runner.seeks_extreme:
                return GuiltDecision(Subset(unusual[:1]))
            if len(chosen) > 2 and 2 * len(curing) <= len(search.pool):
                return GuiltDecision(chosen, True)
            return None
        cure = search.larger()
        return GuiltDecision(cure) if cure else None

    def _several(
        self, search: CureSearch, candidates: CandidateSet, suspect: Explanation
    ) -> Subset:
        """The records that seem to spoil the output, each as the suspect does."""
        removed = self._likely(suspect)
        if len(removed) == 1 and search.is_fast and search.is_small:
            others = suspect.records - removed
            rivals = list(search.pool.of_origin(origin_of(min(removed))) - others)
            outcomes = self.prober.outcomes([others + Subset([rival]) for rival in rivals])
            shown = map(self.failure.is_shown_by, outcomes)
            alike = Subset(compress(rivals, shown))
            if search.removals.effect(alike) is not Effect.STILL_FAILS:
                return alike
        for _ in range(_PEELS):
            if search.removals.effect(removed) is not Effect.STILL_FAILS:
                break
            rest = candidates.records - removed
            if not (rest and self._shows(rest)):
                further = self.problem.backend.trace_beyond(self.failure, removed)
                if candidates.complete or not further or not self._shows(further.records):
                    return Subset()
                candidates, rest = further, further.records
            if (found := self.find_cause(candidates, rest)) is None:
                return Subset()
            removed += self._likely(found)
        return removed

    def _of_several(
        self, search: CureSearch, candidates: CandidateSet, suspect: Explanation | None
    ) -> GuiltDecision | None:
        """All the records that spoil the output, or if they are many, the suspect alone."""
        several = self._several(search, candidates, suspect) if suspect else None
        if not suspect or not several:
            return None
        is_cure = search.removals.effect(several) is not Effect.STILL_FAILS
        if is_cure and (cure := search.minimal(several)):
            return GuiltDecision(cure) if search.stands_out(cure) else None
        if self._shows(Subset()):
            return None
        if not self.problem.options.explain_all:
            self.problem.results.note(
                f"{len(several)} or more records seem to spoil this output. --all finds the others."
            )
        likely = self._likely(suspect)
        return GuiltDecision(likely, len(likely) > 1, is_cure=False)

    def _chosen(self, removals: Removals, curing: Subset, likely: Subset) -> Subset:
        """Of records that each cure the failure, those at fault. The others are witnesses."""
        chosen = self._narrowest(curing & likely or curing)
        if len(set(map(origin_of, chosen))) > 1:
            harm = {address: removals.harm(Subset([address])) for address in chosen}
            chosen = Subset(address for address in chosen if harm[address] == min(harm.values()))
        return chosen

    def _narrowest(self, records: Subset) -> Subset:
        if len(records) < 2 or self.failure.is_crash:
            return records
        return self.problem.backend.likeliest_of(records) or records

    @property
    def _is_small(self) -> bool:
        return len(self.problem.everything) <= _WHOLE_INPUT

    def _without(self, scope: Subset, on_spark: bool = False) -> Removals:
        prober = self.prober

        def outcomes(removed: Sequence[Subset]) -> list[Outcome]:
            left = [scope - each for each in removed]
            return [*map(prober.confirmed, left)] if on_spark else prober.outcomes(left)

        return Removals(self.failure, outcomes)

    def _for_suspect(self, first: CandidateSet) -> Removals | None:
        """Removals whose effects need no confirmation. None if only a trace can give them."""
        backend, everything = self.problem.backend, self.problem.everything
        if refolded := backend.outcomes_without(self.failure):
            return Removals(self.failure, refolded)
        # Other groups may crash in the same way, so a crash is cured within its own.
        if first.complete and (self.failure.is_crash or backend.has_lineage()):
            return self._without(first.records, on_spark=True)
        if backend.has_lineage() and not self._is_small:
            return None
        return self._without(everything, on_spark=True)

    def _pools(
        self, first: CandidateSet, later: Iterable[CandidateSet], has_answer: bool
    ) -> Iterator[CandidateSet]:
        """The output's lineage, then the whole input if that is cheap or lineage falls short."""
        searched = Subset()
        for candidates in (each for sets in ([first], later) for each in sets):
            if candidates.complete and candidates.records - searched:
                self.problem.meter.enter("cure")
                yield candidates
                searched = candidates.records
                is_cheap = self._is_small and self.prober.is_fast_for(self.problem.everything)
                if (has_answer and not is_cheap) or self._stands_for_input(searched):
                    return

    def _stands_for_input(self, lineage: Subset) -> bool:
        """Whether to run an output's lineage alone, in place of the whole input."""
        if self._is_small and not self.failure.is_crash and not self.problem.backend.has_lineage():
            return False  # A query's lineage lacks what matters by being absent, as under NOT IN.
        return self._shows(lineage) and (self.failure.is_crash or not self._shows(Subset()))

    def _shows(self, subset: Subset) -> bool:
        return self.failure.is_shown_by(self.prober.outcome(subset))

    def _search_in(self, candidates: CandidateSet) -> tuple[CureSearch, Subset]:
        prober, pool = self.prober, candidates.records
        scope = pool if self._stands_for_input(pool) else self.problem.everything
        is_fast, is_batched = prober.is_fast_for(scope), prober.is_batched_for(scope)
        unusual = [address for address in candidates.unusual if address in pool]
        return CureSearch(self._without(scope), pool, unusual, is_fast, is_batched), scope

    def _confirmed(self, verdict: GuiltDecision) -> GuiltDecision:
        """On Spark. The lineage of a query may lack records that matter, and that of a run not."""
        is_faithful = self.failure.is_crash or self.problem.backend.has_lineage()
        scope = verdict.scope if is_faithful and verdict.scope else self.problem.everything
        removed = verdict.culprits[:1] if verdict.each_cures else verdict.culprits
        self.problem.meter.enter("confirm")
        if self._without(scope, on_spark=True).effect(removed) is Effect.STILL_FAILS:
            raise Unconfirmed
        return verdict
