"""Blame records for repeating others, where the output is right without the later copies."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain

from rowsift.core.addresses import origin_of
from rowsift.core.candidates import CandidateSet
from rowsift.core.failures import ObservedFailure
from rowsift.core.subset import Subset
from rowsift.core.survey import InputSurvey, LaterCopies
from rowsift.debugger.copies import (
    MOST_COMPARED,
    copies_among,
    have_identity,
    inputs_that_multiply,
    unlikely_copies,
)
from rowsift.debugger.cure import FEW, CureSearch
from rowsift.debugger.explaining import explanation
from rowsift.debugger.pattern_samples import PatternSampler
from rowsift.debugger.prober import Prober
from rowsift.debugger.problem import Problem
from rowsift.debugger.removals import Effect
from rowsift.debugger.scopes import Scopes
from rowsift.debugger.single_cures import GuiltDecision
from rowsift.search.patterns import MANY
from rowsift.spark.errors import SPARK_ERRORS

_MOST_INPUTS = 2
_LOOKED_AT, _CHEAP_POOL = 400, 1_000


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
        alike = copies_among(self.problem.sources, Subset.united(twins))
        self.problem.results.originals |= {copy: min(same) for same in alike for copy in same[1:]}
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


@dataclass
class CopiesAmongMany:
    """In a lineage too large to compare on the driver, or to search record by record."""

    problem: Problem
    prober: Prober
    failure: ObservedFailure
    candidates: CandidateSet
    survey_of: Callable[[int], InputSurvey | None]

    def explain(self, only_if_plain: bool = False) -> bool:
        """If the copies cure, that is the answer. It is plain where one row is there many times."""
        problem, pool = self.problem, self.candidates.records
        is_large = not self.candidates.complete or len(pool) > _CHEAP_POOL
        if not is_large or self.failure.is_crash or not problem.options.uses("guilt"):
            return False
        origins = sorted((s.origin for s in problem.sources), key=lambda o: -len(pool.of_origin(o)))
        if not only_if_plain:  # Each takes a pass over all its columns, so the smaller goes first.
            origins = sorted(origins[:_MOST_INPUTS], key=lambda o: problem.sources[o].count())
        for origin in origins:
            own, attempt = pool.of_origin(origin), (id(self.failure), origin)
            if len(own) < MANY or attempt in problem.results.compared:
                continue
            survey = self.survey_of(origin)
            if survey and (not only_if_plain or survey.seems_to_repeat(own)):
                with suppress(*SPARK_ERRORS):
                    if (copies := self._copies(survey, own, only_if_plain)) is not None:
                        problem.results.compared.add(attempt)
                        if self._cure(copies):
                            return True
                problem.meter.check()
        return False

    def _copies(self, survey: InputSurvey, own: Subset, must_show: bool) -> LaterCopies | None:
        """None if they must show in a sample, and do not."""
        none, known = LaterCopies(Subset(), {}), survey.whole_copies
        if known is not None and not known.rows:
            return none
        values = survey.values(own.sampled(_LOOKED_AT)).values()
        places = [n for n, attribute in enumerate(survey.attributes) if attribute.kind != "file"]
        rows = [tuple(str(row[n]) for n in places) for row in values]
        if must_show and len({*rows}) == len(rows):
            return None
        multiplies = origin_of(min(own[:1])) in inputs_that_multiply(self.candidates)
        if not have_identity(rows, multiplies):
            return none
        if not self.candidates.complete and survey.labels_by_lineage:
            labels = survey.failing_alone([self.failure], self.candidates, Subset())
            own = labels.bad if labels else own
        return known._replace(rows=known.rows & own) if known else survey.later_copies(None, own)

    def _cure(self, copies: LaterCopies) -> bool:
        scopes, rows = Scopes(self.problem, self.prober, self.failure), copies.rows
        scope = scopes.of(self.candidates) if rows else None
        if not scope or scope.removals.effect(rows) is not Effect.RIGHT:
            return False
        if scopes.confirmed(scope, rows) is not Effect.RIGHT:
            return False
        self.problem.results.originals |= copies.originals
        self.problem.found(explanation(self.failure, rows, rows)._replace(by_removal=True))
        return True
