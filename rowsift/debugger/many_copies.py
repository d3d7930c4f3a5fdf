"""Blame copies and repeated join keys in a lineage too large to search record by record."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

from rowsift.core.addresses import origin_of
from rowsift.core.candidates import CandidateSet
from rowsift.core.failures import ObservedFailure
from rowsift.core.subset import Subset
from rowsift.core.survey import InputSurvey, LaterCopies
from rowsift.debugger.copies import (
    exact_copies,
    have_identity,
    inputs_that_multiply,
)
from rowsift.debugger.cure import FEW
from rowsift.debugger.explaining import explanation
from rowsift.debugger.prober import Prober
from rowsift.debugger.problem import Problem
from rowsift.debugger.removals import Effect
from rowsift.debugger.scopes import Scopes
from rowsift.search.patterns import MANY
from rowsift.spark.errors import SPARK_ERRORS

_MOST_INPUTS = 2
_LOOKED_AT, _CHEAP_POOL = 400, 1_000


@dataclass
class CopiesAmongMany:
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
                        if self._cures(copies.rows):
                            self._blame(copies)
                            return True
                problem.meter.check()
        return only_if_plain and self._explain_by_keys(origins)

    def _explain_by_keys(self, origins: list[int]) -> bool:
        """A sample of a lineage is its first rows, and may lack all that a repeated key makes."""
        problem = self.problem
        joined = [o for o in origins if self.candidates.records.of_origin(o)]
        if not joined[1:] or id(self.failure) in problem.results.keys_sought:
            return False
        problem.results.keys_sought.add(id(self.failure))
        # The largest input has the facts, of which many share a key.
        for origin in sorted(joined, key=lambda o: problem.sources[o].count())[:-1]:
            with suppress(*SPARK_ERRORS):
                if (survey := self.survey_of(origin)) and (keys := survey.repeated_keys()):
                    own = self._lineage(survey, self.candidates.records.of_origin(origin))
                    if self._cure_twins([t for rows in keys if len(t := rows & own) > 1]):
                        return True
            problem.meter.check()
        return False

    def _cure_twins(self, twins: list[Subset]) -> bool:
        surplus = Subset.united(own[1:] for own in twins)
        if len(surplus) == 1:
            if not (self._cures(surplus) and self._cures(twins[0][:1])):
                return False
            found = explanation(self.failure, twins[0], twins[0], each_cures=True)
            self.problem.found(found._replace(by_removal=True))
            return True
        if not surplus or not self._cures(surplus):
            return False
        self._blame(LaterCopies(surplus, exact_copies(self.problem.sources, twins[:FEW])))
        return True

    def _lineage(self, survey: InputSurvey, own: Subset) -> Subset:
        """All of an input's rows that feed the failure, of which `own` may be a sample."""
        if self.candidates.complete or not survey.labels_by_lineage:
            return own
        labels = survey.failing_alone([self.failure], self.candidates, Subset())
        return labels.bad if labels else own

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
        own = self._lineage(survey, own)
        return known._replace(rows=known.rows & own) if known else survey.later_copies(None, own)

    def _cures(self, rows: Subset) -> bool:
        scopes = Scopes(self.problem, self.prober, self.failure)
        scope = scopes.of(self.candidates) if rows else None
        if not scope or scope.removals.effect(rows) is not Effect.RIGHT:
            return False
        return scopes.confirmed(scope, rows) is Effect.RIGHT

    def _blame(self, copies: LaterCopies) -> None:
        self.problem.results.originals |= copies.originals
        found = explanation(self.failure, copies.rows, copies.rows)
        self.problem.found(found._replace(by_removal=True))
