"""A crash that other records have too: find those, or tell that it is every record's."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, field

from rowsift.core.addresses import origin_of
from rowsift.core.candidates import CandidateSet
from rowsift.core.failures import ObservedFailure
from rowsift.core.report import Role
from rowsift.core.subset import Subset
from rowsift.core.text import summarize
from rowsift.debugger.blame import Blame, Suspect
from rowsift.debugger.prober import Prober
from rowsift.debugger.problem import Problem
from rowsift.debugger.results import Explanation
from rowsift.search import each_failing

_CHUNK = 256
_MANY = 8


@dataclass(frozen=True)
class CommonCrash:
    problem: Problem
    prober: Prober
    failure: ObservedFailure
    candidates: CandidateSet

    def is_every_records(self, suspect: Suspect) -> bool:
        """If so, the report says it."""
        problem, alike = self.problem, self.candidates.alike
        if not self.failure.is_crash or (len(suspect.records) > 1 if alike is None else not alike):
            return False
        blame = Blame(problem, self.prober, self.failure, self.candidates)
        if not blame.ordinary_fail(suspect.records, with_all_inputs=True):
            return False
        if alike is None and not self.candidates.crashes_alone and self.candidates.peers:
            # Those may crash for want of their group, and not in the full run.
            problem.results.note("Alone, most records crash in the same way: suspect the code.")
            return False
        problem.results.blames_code = True
        problem.results.note(
            f"All or most rows crash alike{self._where(suspect)}. "
            "Suspect the code, or how the input is read."
        )
        return True

    def others(self, known: Subset) -> Iterator[Subset]:
        """The records of each other row that may crash in the full run."""
        yield from self.candidates.alike or ()
        if self.candidates.crashes_alone and self.prober.fast_probes:
            rest = self.problem.everything.of_origin(origin_of(min(known))) - known
            for part in rest.chunks(_CHUNK):
                # A record with another crash would hide those behind it.
                yield from each_failing(part, lambda some: self.prober.outcome(some).crashed)

    def _where(self, suspect: Suspect) -> str:
        for address in suspect.likely[:_MANY]:
            columns = self.problem.backend.crashing_columns(self.failure, suspect.records, address)
            if columns:
                source = self.problem.sources[origin_of(address)]
                row = json.loads(source.places(Subset([address]))[0].row or "{}")
                values = (f"{name} = {summarize(row.get(name))}" for name in columns[:_MANY])
                return f", on values of {source.name} such as {', '.join(values)}"
        return ""


@dataclass
class Precedents:
    """How the first few crashing rows were explained. If all alike, the rest need no probes.

    Spark has seen each of those raise in the full run, and a probe of a UDF costs a new worker.
    """

    _found: list[Explanation | None] = field(default_factory=list)

    def add(self, records: Subset, found: Explanation | None) -> None:
        is_plain = found is not None and len(set(map(origin_of, records))) == len(records)
        self._found.append(found if is_plain else None)

    def applied_to(self, records: Subset) -> Explanation | None:
        shapes = [found and _roles_by_input(found) for found in self._found]
        if len(shapes) < _MANY or not (shape := shapes[0]) or shapes.count(shape) < len(shapes):
            return None
        roles = {a: shape[origin_of(a)] for a in records if origin_of(a) in shape}
        if (first := self._found[0]) is None or sorted(map(origin_of, roles)) != sorted(shape):
            return None
        return first._replace(records=Subset(roles), roles=roles)


def _roles_by_input(found: Explanation) -> dict[int, Role]:
    return {origin_of(address): role for address, role in (found.roles or {}).items()}
