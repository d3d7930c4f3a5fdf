"""Records whose fields are at fault, although taking them out is no cure. A note names them."""

from dataclasses import dataclass

from rowsift.core.addresses import origin_of
from rowsift.core.candidates import CandidateSet
from rowsift.core.failures import ObservedFailure
from rowsift.core.subset import Subset
from rowsift.core.text import short_path
from rowsift.debugger.blame import Suspect
from rowsift.debugger.cure import CureSearch
from rowsift.debugger.prober import Prober
from rowsift.debugger.problem import Problem

_MOST_TRIED = 16


@dataclass(frozen=True)
class BadFields:
    problem: Problem
    prober: Prober
    failure: ObservedFailure

    def behind(self, culprits: Subset, search: CureSearch, suspect: Suspect) -> Subset:
        """The records whose bad fields these merely bring out.

        Under an outer join, such a record is no cure: without it, its partners get nulls.
        """
        backend, pool = self.problem.backend, search.candidates.records
        if self.failure.is_crash or not culprits or not self.prober.is_fast_for(pool):
            return Subset()
        reaching = backend.reaching_among(pool)
        others = reaching - reaching.of_origins(culprits.origins())
        if not others or search.odd_among(culprits):
            return Subset()
        if not self._is_shown_by(pool):
            return Subset()
        is_marked = suspect.stands_out and culprits.overlaps(suspect.likely)
        if not is_marked and (odd := search.odd_among(suspect.records & others)):
            return search.removals.uncured_by(odd)
        if not backend.tests_fields():
            return Subset()  # Another value in a filter's column lets any row in or out.
        if len(others) > _MOST_TRIED:
            others = search.odd_among(others)[:_MOST_TRIED]
        if backend.spoiling(self.failure, pool, (culprits & reaching)[:_MOST_TRIED]):
            return Subset()
        return backend.spoiling(self.failure, pool, search.removals.uncured_by(others))

    def of_shared_rows(self, candidates: CandidateSet) -> Subset:
        """An odd row that all the others join, with whose fields mended they pass.

        No ranking has it, as it is its input's only one here. Under an outer join, no cause does.
        """
        backend, pool = self.problem.backend, candidates.records
        shared = backend.reaching_among(pool - Subset(candidates.unusual))
        if not candidates.unusual or not 0 < len(shared) <= _MOST_TRIED:
            return Subset()
        if not self.prober.is_fast_for(pool) or not self._is_shown_by(pool):
            return Subset()
        return self.problem.odd_among(self.failure, backend.spoiling(self.failure, pool, shared))

    def _is_shown_by(self, records: Subset) -> bool:
        return self.failure.is_shown_by(self.prober.outcome(records))

    def point_to(self, records: Subset) -> None:
        for address in records[:2]:
            point_at(
                self.problem,
                address,
                "its values stand out. It is not marked a culprit, since taking it out is no cure, "
                "or no better than taking out others. It may need mending.",
            )


def point_at(problem: Problem, address: int, reason: str) -> None:
    source = problem.sources[origin_of(address)]
    [(file, line, text, _)] = source.places(Subset([address]))
    place = (short_path(file) if file else source.name) + f":{line}" * bool(line)
    problem.results.note(f"Look at {place}, {text[:200]}: {reason}")
