"""Choose what to run again, to learn what taking records out of the full input does."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from rowsift.core.candidates import CandidateSet
from rowsift.core.errors import Unconfirmed
from rowsift.core.failures import ObservedFailure, Outcome
from rowsift.core.subset import Subset
from rowsift.debugger.prober import Prober
from rowsift.debugger.problem import Problem
from rowsift.debugger.removals import Effect, Removals


class Scope(NamedTuple):
    removals: Removals
    records: Subset | None
    """What is run in the full input's place. None if the backend has a way of its own."""
    is_fast: bool
    is_exact: bool
    """False if these records may lack some that matter. Effects are then only hints."""
    exact_for: Subset = Subset()
    """The records whose effects are exact all the same."""


@dataclass
class Scopes:
    problem: Problem
    prober: Prober
    failure: ObservedFailure

    def of(self, candidates: CandidateSet) -> Scope | None:
        """None if that would take runs of the whole job, where a later trace spares them."""
        backend, records = self.problem.backend, candidates.records
        # Other groups may crash in the same way, so a crash is cured within its own.
        is_exact = candidates.stands_for_input or self.failure.is_crash or backend.has_lineage()
        is_worth_it = self.prober.is_fast_for(records) or (is_exact and self._own is None)
        shows = self.failure.is_shown_by
        if candidates.complete and is_worth_it and shows(self.prober.outcome(records)):
            return self._within(records, is_exact)._replace(exact_for=candidates.exact_for)
        if self._own is not None:
            return Scope(self._own, None, False, True)
        if backend.has_lineage() and not candidates.complete and not self.problem.is_small:
            return None
        return self._within(self.problem.everything, True)

    def rough(self, candidates: CandidateSet) -> Removals | None:
        is_fast = self.prober.is_fast_for(candidates.records)
        return self._without(candidates.records) if is_fast else None

    def confirmed(self, scope: Scope, removed: Subset) -> Effect:
        """The effect in the full run, as Spark has it."""
        if not scope.is_fast or scope.records is None:
            return scope.removals.effect(removed)
        problem = self.problem
        problem.meter.enter("confirm")
        if not scope.is_exact and removed - scope.exact_for:
            return (self._own or self._without(problem.everything, True)).effect(removed)
        if problem.results.explanations and problem.backend.has_exact_fast_probes():
            return scope.removals.effect(removed)  # Spark has agreed with these probes already.
        refolded = self._own if problem.backend.has_lineage() else None
        effect = (refolded or self._without(scope.records, True)).effect(removed)
        if effect is Effect.STILL_FAILS:
            raise Unconfirmed
        return effect

    @cached_property
    def _own(self) -> Removals | None:
        outcomes = self.problem.backend.outcomes_without(self.failure)
        if outcomes is None:
            return None
        seen: dict[bytes, Outcome] = {}

        def remembered(removed: Sequence[Subset]) -> list[Outcome]:
            new = {name: each for each in removed if (name := each.fingerprint()) not in seen}
            seen.update(zip(new, outcomes(list(new.values())) if new else (), strict=True))
            return [seen[each.fingerprint()] for each in removed]

        are_batched = self.problem.backend.has_lineage()
        return Removals(self.failure, remembered, sees_all_outputs=False, are_batched=are_batched)

    def _within(self, records: Subset, is_exact: bool) -> Scope:
        return Scope(self._without(records), records, self.prober.is_fast_for(records), is_exact)

    def _without(self, records: Subset, on_spark: bool = False) -> Removals:
        prober = self.prober

        def outcomes(removed: Sequence[Subset]) -> list[Outcome]:
            left = [records - each for each in removed]
            return [*map(prober.confirmed, left)] if on_spark else prober.outcomes(left)

        return Removals(self.failure, outcomes)
