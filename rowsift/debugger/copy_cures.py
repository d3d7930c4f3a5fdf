"""Blame records for repeating others, where the output is right without the later copies."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain

from rowsift.core.failures import ObservedFailure
from rowsift.core.subset import Subset
from rowsift.core.survey import LaterCopies
from rowsift.debugger.copies import (
    MOST_COMPARED,
    exact_copies,
    inputs_that_multiply,
    unlikely_copies,
)
from rowsift.debugger.cure import FEW, CureSearch
from rowsift.debugger.pattern_samples import PatternSampler
from rowsift.debugger.problem import Problem
from rowsift.debugger.removals import Effect
from rowsift.debugger.single_cures import GuiltDecision
from rowsift.spark.errors import SPARK_ERRORS


@dataclass(frozen=True)
class CopyCures:
    problem: Problem
    failure: ObservedFailure
    search: CureSearch

    def preferred_to(self, other: GuiltDecision | None) -> GuiltDecision | None:
        """`other`, unless copies or twins are the better answer."""
        if copies := self._in_place_of(other):
            return copies
        return other if other and other.culprits else self.of_twins() or other

    def _in_place_of(self, other: GuiltDecision | None) -> GuiltDecision | None:
        """Copies go before no answer, and before several records that do not stand out."""
        candidates, rivals = self.search.candidates, other.culprits if other else Subset()
        if not candidates.complete or 0 < len(rivals) <= 2 or self._has_a_fault(rivals[:FEW]):
            return None
        if len(candidates.records) > MOST_COMPARED:
            return None  # They are for `CopiesAmongMany`.
        multiplying = inputs_that_multiply(candidates)
        groups = unlikely_copies(self.problem.sources, candidates.records, multiplying)
        originals = {copy: min(same) for same in groups for copy in same[1:]}
        if len(originals) == 1 and self._cures(Subset(originals)):
            return GuiltDecision(groups[0], True)
        for copies in chain(
            [LaterCopies(Subset(originals), originals)], self._repeated_partners(multiplying)
        ):
            if len(copies.rows) > 1 and self._cures(copies.rows):
                self.problem.results.originals |= copies.originals
                return GuiltDecision(copies.rows)
        return None

    def of_twins(self) -> GuiltDecision | None:
        """They need no control: without any other partner, a total is lower too, and wrongly so."""
        twins = self.search.candidates.twins
        surplus = Subset.united(own[1:] for own in twins)
        if self.failure.is_crash or not surplus or not self._cures(surplus):
            return None
        if len(surplus) == 1 and self._cures(twins[0][:1]):
            return GuiltDecision(twins[0], True)
        self.problem.results.originals |= exact_copies(self.problem.sources, twins)
        return GuiltDecision(surplus)

    def _repeated_partners(self, multiplying: list[int]) -> Iterator[LaterCopies]:
        """Rows with another's ID and all that is read of it, so that a join doubles its sales."""
        problem, candidates = self.problem, self.search.candidates
        for origin in multiplying:
            everything = problem.everything.of_origin(origin)
            with suppress(*SPARK_ERRORS):
                survey = problem.backend.survey(origin)
                sample = survey and PatternSampler(survey).sample(Subset(), everything)
                if survey and sample and (identifier := sample.identifier()) is not None:
                    copies = survey.later_copies(identifier)
                    # Where most keys have several rows, that is as it should be.
                    if len(copies.rows) <= len(everything) / 3:
                        yield copies._replace(rows=copies.rows & candidates.records)

    def _cures(self, surplus: Subset) -> bool:
        return self.search.removals.effect(surplus) is Effect.RIGHT

    def _has_a_fault(self, records: Subset) -> bool:
        return self.failure.is_crash or bool(self.search.odd_among(records))
