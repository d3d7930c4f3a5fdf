"""Blame records for repeating others, where the output is right without the later copies."""

from contextlib import suppress
from dataclasses import dataclass

from rowsift.core.addresses import origin_of
from rowsift.core.failures import ObservedFailure
from rowsift.core.subset import Subset
from rowsift.debugger.copies import (
    MOST_COMPARED,
    later_copies_among,
    unlikely_copies,
)
from rowsift.debugger.cure import FEW, CureSearch
from rowsift.debugger.problem import Problem
from rowsift.debugger.removals import Effect
from rowsift.debugger.single_cures import GuiltDecision
from rowsift.spark.errors import SPARK_ERRORS


@dataclass(frozen=True)
class CopyCures:
    problem: Problem
    failure: ObservedFailure
    search: CureSearch

    def in_place_of(self, other: GuiltDecision | None) -> GuiltDecision | None:
        """Copies go before no answer, and before several records that do not stand out."""
        candidates, rivals = self.search.candidates, other.culprits if other else Subset()
        if not candidates.complete or 0 < len(rivals) <= 2 or self._has_a_fault(rivals[:FEW]):
            return None
        if len(candidates.records) > MOST_COMPARED:
            return None if rivals else self._among_many(self._of_largest_input(candidates.records))
        groups = unlikely_copies(self.problem.sources, candidates.records)
        if not self._cures(surplus := Subset.united(same[1:] for same in groups)):
            return None
        return GuiltDecision(groups[0], True) if len(surplus) == 1 else GuiltDecision(surplus)

    def _among_many(self, records: Subset) -> GuiltDecision | None:
        surplus = Subset()
        if survey := self.problem.backend.survey(origin_of(min(records[:1]))):
            with suppress(*SPARK_ERRORS):
                surplus = later_copies_among(survey, records)
        return GuiltDecision(surplus) if self._cures(surplus) else None

    def _cures(self, surplus: Subset) -> bool:
        return bool(surplus) and self.search.removals.effect(surplus) is Effect.RIGHT

    def _has_a_fault(self, records: Subset) -> bool:
        return self.failure.is_crash or bool(self.search.odd_among(records))

    def _of_largest_input(self, records: Subset) -> Subset:
        return max((records.of_origin(source.origin) for source in self.problem.sources), key=len)
